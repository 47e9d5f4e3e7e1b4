// Builds and updates elements. A string always becomes text, never markup.

/** @typedef {Node | string | false | undefined} Child Absent children are left out. */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const built = Object.assign(document.createElement(tag), properties);
  built.append(...children.filter((child) => child !== false && child !== undefined));
  return built;
}

/**
 * Gives a parent these children, touching only what differs, so that selection and scrolling survive a refresh.
 * @param {Node} parent
 * @param {Node[]} children
 * @returns {void}
 */
export function update(parent, children) {
  const present = [...parent.childNodes];
  children.forEach((child, index) => {
    const old = present[index];
    if (!old) parent.appendChild(child);
    else if (old.isEqualNode(child)) return;
    else if (old.cloneNode().isEqualNode(child.cloneNode())) update(old, [...child.childNodes]);
    else old.replaceWith(child);
  });
  for (const extra of present.slice(children.length)) extra.remove();
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function hint(text) {
  return element("span", { className: "hint" }, text);
}

/**
 * @param {"warning" | "error"} severity
 * @param {string} title
 * @param {string} text
 * @returns {HTMLElement}
 */
export function notice(severity, title, text) {
  return element("p", { className: `notice ${severity}` }, element("strong", {}, title), " ", text);
}

/**
 * A bar is decoration: its figure always stands beside it.
 * @param {number} value
 * @param {number} max
 * @returns {HTMLElement}
 */
export function bar(value, max) {
  return element("progress", { max: max || 1, value, ariaHidden: "true" });
}
