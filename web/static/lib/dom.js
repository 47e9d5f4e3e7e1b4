// Describes elements, and brings the page in line with a description. A string always becomes text, never markup.

/**
 * @typedef {Record<string, any>} Props Attributes, except: `key` identifies an item of a list, names that start with
 * "on" are handlers, and `style`, `value` and `scene` are properties, set only when they change.
 */
/** @typedef {{ tag: string, props: Props, children: Child[] }} Description */
/** @typedef {Description | string | false | undefined | Child[]} Child Absent children keep their place, unseen. */

const SVG_TAGS = new Set(["svg", "path"]);
const PROPERTIES = new Set(["style", "value", "scene"]);

/** @type {WeakMap<Node, Description>} */
const described = new WeakMap();

/** @type {(tag: string, props?: Props, ...children: Child[]) => Description} */
export const element = (tag, props = {}, ...children) => ({ tag, props, children });

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function find(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @type {(target: Element, name: string, value: any) => void} */
function set(target, name, value) {
  if (name.startsWith("on") || PROPERTIES.has(name)) Reflect.set(target, name, value ?? "");
  else if (value === undefined || value === false) target.removeAttribute(name);
  else if (name !== "key") target.setAttribute(name, value);
}

/** @type {(tag: string) => Element} */
const create = (tag) => (SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag));

/**
 * @param {ChildNode | undefined} present
 * @param {Description | string} wanted
 * @returns {Node} The present node, changed, or a new one.
 */
function realise(present, wanted) {
  if (typeof wanted === "string") {
    if (!(present instanceof Text)) return new Text(wanted);
    if (present.data !== wanted) present.data = wanted;
    return present;
  }
  const found = present && described.get(present);
  const before = found?.tag === wanted.tag ? found : undefined;
  const target = before ? /** @type {Element} */ (present) : create(wanted.tag);
  // An element that is never given children may manage its own.
  if (wanted.children.length > 0 || before?.children.length) update(target, wanted.children);
  for (const name in { ...before?.props, ...wanted.props }) {
    if (wanted.props[name] !== before?.props[name]) set(target, name, wanted.props[name]);
  }
  described.set(target, wanted);
  return target;
}

/** @type {(child: Child) => (Description | string)[]} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : [child || ""]);

/**
 * Gives a parent this content, touching only what differs, so that focus, typing and scrolling survive a refresh.
 * @param {Element} parent
 * @param {Child} content
 * @returns {void}
 */
export function update(parent, content) {
  const unused = new Map([...parent.childNodes].map((node, index) => [described.get(node)?.props.key ?? index, node]));
  const wanted = flatten(content).map((child, index) => {
    const key = (typeof child === "string" ? undefined : child.props.key) ?? index;
    const present = unused.get(key);
    unused.delete(key);
    return realise(present, child);
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
