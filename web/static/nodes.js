// The table of nodes, and its filter.

import { bar, element, find, hint, update } from "./dom.js";
import { size, whole } from "./format.js";

/** @import { Child } from "./dom.js" */

const ROWS_AT_A_TIME = 100;
const NOTHING = "–";

const filter = find("node-filter", HTMLInputElement);
const more = find("more-nodes", HTMLButtonElement);

/** @type {NodeStatus[]} */
let nodes = [];
let rowLimit = ROWS_AT_A_TIME;

/** @type {(node: NodeStatus) => string[]} */
const labelsOf = (node) => Object.entries(node.labels ?? {}).map(([key, value]) => `${key}=${value}`);

/** @type {(...children: Child[]) => HTMLElement} */
const numberCell = (...children) => element("td", { className: "number" }, ...children);

/** @type {(free: string, all: string) => HTMLElement} */
const freeCell = (free, all) => (parseFloat(all) > 0 ? numberCell(free, hint(` / ${all}`)) : numberCell(hint(NOTHING)));

/**
 * @param {NodeStatus} node
 * @returns {HTMLElement}
 */
function row(node) {
  // The last sample of a silent node says nothing of now.
  const usage = node.state === "alive" ? node.usage : undefined;
  const busy = usage && Math.min(1, usage.busy_cpus / (node.cpus || 1));
  return element("tr", {},
    element("th", { scope: "row", title: node.address ?? "" }, node.name,
      ...labelsOf(node).map((label) => element("span", { className: "tag" }, label)),
      ...(node.warnings ?? []).map((warning) => element("p", { className: "node-warning" }, `Warning: ${warning}`))),
    element("td", {},
      element("span", { className: `state ${node.state}` }, node.state),
      node.draining && element("span", { className: "tag" }, "draining")),
    element("td", {}, node.switch ?? hint(NOTHING)),
    element("td", {}, ...(busy === undefined ? [hint(NOTHING)] : [bar(busy, 1), `${Math.round(busy * 100)} %`])),
    numberCell(usage?.load.toFixed(2) ?? hint(NOTHING)),
    freeCell(whole(node.free_cpus), whole(node.cpus)),
    freeCell(size(node.free_memory), size(node.memory)),
    freeCell(whole(node.free_gpus), whole(node.gpus)));
}

/**
 * @param {NodeStatus} node
 * @returns {string}
 */
function searchText(node) {
  const flags = [node.draining ? "draining" : "", node.warnings?.length ? "warning" : ""];
  return [node.name, node.state, node.switch, node.address, ...flags, ...labelsOf(node)].join(" ").toLowerCase();
}

/** @returns {void} */
function render() {
  const wanted = filter.value.trim().toLowerCase();
  const matching = nodes.filter((node) => searchText(node).includes(wanted));
  update(find("nodes", HTMLElement), matching.slice(0, rowLimit).map(row));
  find("node-table", HTMLElement).hidden = matching.length === 0;
  find("nodes-empty", HTMLElement).hidden = nodes.length > 0;
  find("nodes-unmatched", HTMLElement).hidden = nodes.length === 0 || matching.length > 0;
  more.hidden = matching.length <= rowLimit;
  more.textContent = `Show more (${whole(rowLimit)} of ${whole(matching.length)} shown)`;
}

/**
 * @param {NodeStatus[]} latest
 * @returns {void}
 */
export function showNodes(latest) {
  nodes = latest;
  render();
}

filter.addEventListener("input", render);
more.addEventListener("click", () => {
  rowLimit += ROWS_AT_A_TIME;
  render();
});
