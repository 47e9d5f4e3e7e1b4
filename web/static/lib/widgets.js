// The parts that every view is made of.

import { element } from "./dom.js";
import { clamp } from "./numbers.js";
import { linkWith } from "./route.js";

/** @import { Child, Description } from "./dom.js" */

/** @type {(...text: Child[]) => Description} */
export const hint = (...text) => element("span", { class: "hint" }, text);

/** @type {(text: string) => Description} */
export const code = (text) => element("code", {}, text);

/** @type {(text: string) => Description} */
export const tag = (text) => element("span", { class: "tag" }, text);

/** @type {(href: string, ...text: Child[]) => Description} */
export const link = (href, ...text) => element("a", { href }, text);

/** @type {(href: string, text: string, className?: string) => Description} */
export const linkButton = (href, text, className = "") => element("a", { href, class: `button ${className}` }, text);

/** @type {(state: string) => Description} Each state has a shape as well as a colour. */
export const status = (state) => element("span", { class: `status ${state}` }, state);

/** @type {(...children: Child[]) => Description} */
export const row = (...children) => element("div", { class: "row" }, children);

/** @type {(layout: "halves" | "main-aside" | "aside-main" | "charts" | "quarters", ...cards: Child[]) => Description} */
export const columns = (layout, ...cards) => element("div", { class: `columns ${layout}` }, cards);

/** @type {(title: Child, remark: Child, ...controls: Child[]) => Description} */
export const heading = (title, remark, ...controls) =>
  element("header", { class: "heading" },
    element("div", {}, element("h1", { tabindex: -1 }, title), element("p", { class: "hint" }, remark)), row(controls));

/** @type {(title: string, aside: Child, ...content: Child[]) => Description} */
export const card = (title, aside, ...content) =>
  element("section", { class: "card", "aria-label": title }, element("header", {}, element("h2", {}, title), row(aside)), content);

/** @type {(title: string, ...advice: Child[]) => Description} */
export const empty = (title, ...advice) => element("div", { class: "empty" }, element("strong", {}, title), element("p", {}, advice));

/** @type {(severity: "warning" | "error" | "info", title: string, ...text: Child[]) => Description} */
export const notice = (severity, title, ...text) => element("p", { class: `notice ${severity}` }, element("strong", {}, title), " ", text);

/** @type {(share: number, colour?: string) => Description} A bar is decoration: its figure always stands beside it. */
export const meter = (share, colour = "var(--accent)") =>
  element("span", { class: "meter", style: `--share: ${clamp(share || 0, 0, 1)}; --fill: ${colour}` });

/** @type {(title: string, figure: Child, remark: Child, share?: number) => Description} */
export const tile = (title, figure, remark, share) =>
  element("div", { class: "card" },
    element("dt", {}, title),
    element("dd", { class: "figure" }, figure, share !== undefined && meter(share)),
    element("dd", { class: "hint" }, remark));

/** @type {(...items: Child[]) => Description} */
export const tiles = (...items) => element("dl", { class: "tiles" }, items);

/** @type {(entries: Record<string, Child>) => Description} Absent facts are left out. */
export const facts = (entries) =>
  element("dl", { class: "facts" },
    Object.entries(entries).map(([name, value]) => value && [element("dt", {}, name), element("dd", {}, value)]));

/** @type {(label: string, ...content: Child[]) => Description} A region that the keyboard can scroll. */
export const scroller = (label, ...content) => element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);

/** @type {(name: string, chosen: string, labels: Record<string, string>) => Description} Links that set one name in the address. */
export const choice = (name, chosen, labels) =>
  element("nav", { class: "choice", "aria-label": name }, Object.entries(labels).map(([value, label]) =>
    element("a", { href: linkWith({ [name]: value }), "aria-current": value === chosen }, label)));

/** @type {<Key extends string>(options: Record<Key, unknown>, asked: string | undefined) => Key} The option asked for, or else the first. */
export const pick = (options, asked) => /** @type {any} */ (asked && Object.hasOwn(options, asked) ? asked : Object.keys(options)[0]);

/**
 * @template Item
 * @typedef {{ title: string, cell: (item: Item) => Child, look?: "number" | "prose" }} Column
 */

/** @type {<Item>(items: Item[], key: (item: Item) => string, columns: (Column<Item> | false)[]) => Description} */
export function table(items, key, wanted) {
  const shown = wanted.filter((column) => column !== false);
  return element("div", { class: "table" }, element("table", {},
    element("thead", {}, element("tr", {}, shown.map(({ title, look }) => element("th", { class: look }, title)))),
    element("tbody", {}, items.map((item) =>
      element("tr", { key: key(item) }, shown.map(({ cell, look }) => element("td", { class: look }, cell(item))))))));
}

/** @type {(cursor: string | undefined, next: string, name?: string) => Child} The name is the cursor's in the address. */
export const pager = (cursor, next, name = "cursor") =>
  (cursor || next) && element("footer", { class: "row" },
    cursor && linkButton(linkWith({ [name]: "" }), "First page"), next && linkButton(linkWith({ [name]: next }), "Next page"));
