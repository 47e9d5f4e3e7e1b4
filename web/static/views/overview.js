// Capacity, the queue, and what needs attention now.

import { read, readNodes } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { bandwidth, bytesOf, count, moment, percent, size, whole } from "../lib/format.js";
import { least, sum } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { card, columns, empty, heading, hint, link, scroller, tile, tiles } from "../lib/widgets.js";
import { concerns } from "../network/attention.js";
import { readNetwork } from "../network/model.js";
import { busyShare, freeCPUs, noNodes, shareKey, takesWork } from "../network/nodes.js";
import { tree } from "../network/tree.js";
import { legend, swatch } from "../plot/canvas.js";
import { jobTable, noJobs, readJobs } from "./job-table.js";
import { gangMatrix } from "./matrix.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Concern } from "../network/attention.js" */
/** @import { Network } from "../network/model.js" */

const EVENTS_READ = 200;
const EVENTS_SHOWN = 20;
const JOBS_SHOWN = 3;
const CONCERNS_SHOWN = 50;

/** @type {(nodes: NodeStatus[]) => Child} */
function capacityTiles(nodes) {
  const states = [...Map.groupBy(nodes, ({ state }) => state)].map(([state, { length }]) => `${whole(length)} ${state}`);
  const usable = nodes.filter(takesWork);
  const [cpus, gpus] = [sum(nodes, (node) => node.cpus), sum(nodes, (node) => node.gpus)];
  const alsoFree = [
    usable.some(({ memory }) => bytesOf(memory) > 0) && size(sum(usable, (node) => bytesOf(node.free_memory))),
    gpus > 0 && count(sum(usable, (node) => node.free_gpus), "GPU"),
  ].filter(Boolean).join(" and ");
  return [
    tile("Nodes", whole(nodes.length), states.sort().join(", ") || "none has joined"),
    tile("Free CPUs", whole(freeCPUs(nodes)), `of ${whole(cpus)}${alsoFree && `, with ${alsoFree}`}`, freeCPUs(nodes) / cpus),
  ];
}

/** @type {(network: Network, discovery: Discovery) => Child} */
function networkTile({ racks, switches, nodes }, { joined, discovered, step }) {
  if (discovered < joined) return tile("Network", `${whole(discovered)} of ${whole(joined)}`, step || "nodes discovered", discovered / joined);
  if (racks.length === 0) return tile("Network", nodes.length > 0 ? "Pairs" : "Unknown", nodes.length > 0 ? "no tree fits" : "no probe is connected");
  const slowest = least(switches, ({ uplink }) => (uplink && uplink.origin !== "assumed" ? uplink.bandwidth_mbps : Infinity));
  return tile("Network", count(racks.length, "rack"), slowest < Infinity ? `slowest uplink ${bandwidth(slowest)}` : "no shared uplink known");
}

/** @type {(nodes: NodeStatus[], network: Network) => Child} */
function clusterTree(nodes, network) {
  const named = new Map(nodes.map((node) => [node.name, node]));
  /** @type {import("../network/tree.js").Options["face"]} */
  const face = ({ name }) => {
    const node = named.get(name);
    const share = node && busyShare(node);
    return share === undefined ? { text: node?.state ?? "", shades: [], look: node?.state } : { text: `${percent(share)} CPU`, shades: [share] };
  };
  const states = new Set(nodes.map(({ state }) => state));
  const keys = /** @type {const} */ (["suspect", "down", "declared"]).map((state) => states.has(state) && [swatch(state), state]);
  return [tree("Nodes by CPU in use", network, { face, withLoad: true }), legend(states.has("alive") && shareKey("CPU in use"), ...keys)];
}

/** @type {(found: Concern[]) => Child} */
function attention(found) {
  const items = found.slice(0, CONCERNS_SHOWN).map(({ severity, title, detail, href }) =>
    element("li", { class: `status ${severity}` }, element("div", {}, link(href, title), element("p", { class: "hint" }, detail))));
  return card("Needs attention", found.length > 0 && hint(whole(found.length)), found.length === 0
    ? element("p", { class: "status alive" }, "No node is silent, and no link is slow.")
    : scroller("Concerns", element("ul", { class: "list" }, items)));
}

/** @type {(events: ClusterEvent[]) => Child} */
function latest(events) {
  const items = events.slice(0, EVENTS_SHOWN).map(({ at, message }) =>
    element("li", {}, element("span", {}, message), element("time", { datetime: at, class: "hint" }, moment(at))));
  return card("Latest events", false, events.length === 0
    ? empty("No events", "Nodes that come and go, and links that slow down, show here.")
    : scroller("Events", element("ol", { class: "list" }, items)));
}

/** @type {View} */
export async function render() {
  const [nodes, network, discovery, matrix, running, queued, { events }] = await Promise.all([
    readNodes(), readNetwork(), read("/v1/discovery"), read("/v1/matrix"),
    readJobs("running", JOBS_SHOWN), readJobs("queued", JOBS_SHOWN), read(`/v1/history/events?limit=${EVENTS_READ}`),
  ]);
  const jobs = [...running.jobs, ...queued.jobs];
  return [
    heading("Overview", "The cluster as it stands"),
    tiles(capacityTiles(nodes), tile("Jobs", `${whole(matrix.running)} running`, `${whole(matrix.queued)} waiting`), networkTile(network, discovery)),
    columns("main-aside",
      element("div", { class: "stack" },
        card("Cluster", link(linkTo("network"), "Network"), nodes.length === 0 ? noNodes() : clusterTree(nodes, network)),
        card("Running and next", link(linkTo("jobs"), "All jobs"),
          matrix.slots.length > 0 && gangMatrix(matrix, network), jobs.length === 0 ? noJobs() : jobTable(jobs, "brief"))),
      element("div", { class: "stack" }, attention(concerns(nodes, network, discovery, events)), latest(events))),
  ];
}
