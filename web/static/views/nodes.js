// The table of nodes, and its filter.

import { readNodes } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { bandwidth, byName, bytesOf, count, NOTHING, percent, size, whole } from "../lib/format.js";
import { currentRoute, linkTo, linkWith } from "../lib/route.js";
import { card, empty, heading, hint, link, meter, pager, table, tag } from "../lib/widgets.js";
import { busyShare, labelsOf, noNodes, stateOf } from "../network/nodes.js";

/** @import { Child } from "../lib/dom.js" */

const PAGE_SIZE = 100;

/** @type {(free: number, all: number, format: (value: number) => string) => Child} */
const part = (free, all, format) => (all > 0 ? [format(free), hint(` / ${format(all)}`)] : hint(NOTHING));

/** @type {(node: NodeStatus) => Child} */
function busy(node) {
  const share = busyShare(node);
  return share === undefined ? hint(NOTHING) : [meter(share), percent(share)];
}

/** @type {(node: NodeStatus) => string} */
const searchText = (node) =>
  [node.name, node.state, node.switch, node.address, node.draining && "draining", node.warnings && "warning", ...labelsOf(node)].filter(Boolean).join(" ").toLowerCase();

/** @type {(nodes: NodeStatus[]) => Child} */
const nodeTable = (nodes) => table(nodes, ({ name }) => name, [
  { title: "Node", look: "prose", cell: (node) => [
    link(linkTo("network", node.name), node.name), labelsOf(node).map(tag), node.warnings?.map((text) => element("p", { class: "status warning" }, text)),
  ] },
  { title: "State", cell: stateOf },
  { title: "Switch", cell: (node) => (node.switch ? link(linkTo("network", node.switch), node.switch) : hint(NOTHING)) },
  { title: "CPU in use", cell: busy },
  { title: "Traffic", look: "number", cell: ({ state, usage }) => (state === "alive" && usage ? bandwidth(usage.traffic_mbps) : hint(NOTHING)) },
  { title: "Free CPUs", look: "number", cell: (node) => part(node.free_cpus, node.cpus, whole) },
  { title: "Free memory", look: "number", cell: (node) => part(bytesOf(node.free_memory), bytesOf(node.memory), size) },
  nodes.some(({ gpus }) => gpus > 0) && { title: "Free GPUs", look: "number", cell: (node) => part(node.free_gpus, node.gpus, whole) },
]);

/** @type {(event: { target: HTMLInputElement }) => void} */
const oninput = ({ target }) => location.replace(linkWith({ filter: target.value, cursor: "" }));

/** @type {View} */
export async function render() {
  const nodes = await readNodes();
  // Read only now, since typing may have gone on meanwhile.
  const { filter = "", cursor } = currentRoute().query;
  const matching = nodes.filter((node) => searchText(node).includes(filter.trim().toLowerCase())).sort((a, b) => byName(a.name, b.name));
  const first = Number(cursor) || 0;
  const shown = matching.slice(first, first + PAGE_SIZE);
  const search = element("input", { type: "search", "aria-label": "Filter nodes", placeholder: "Name, state or label", value: filter, oninput });
  return [
    heading("Nodes", "Their state, load and free resources"),
    nodes.length === 0 ? noNodes() : card(count(matching.length, "node"), search,
      shown.length === 0 ? empty("No node matches", "Change or clear the filter.") : nodeTable(shown),
      pager(cursor, first + PAGE_SIZE < matching.length ? String(first + PAGE_SIZE) : "")),
  ];
}
