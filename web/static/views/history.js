// One node or switch: its facts, and its figures over time.

import { pathOf, read, send } from "../lib/api.js";
import { action } from "../lib/forms.js";
import { bytesOf, count, latency, moment, NOTHING, percent, size, whole } from "../lib/format.js";
import { sum } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { isAdmin } from "../lib/session.js";
import { card, choice, columns, empty, heading, link, notice, pick, row, tag, tile, tiles } from "../lib/widgets.js";
import { rate, source } from "../network/links.js";
import { readNetwork } from "../network/model.js";
import { busyShare, labelsOf, stateOf } from "../network/nodes.js";
import { BYTES, CLOCK, MBPS, PLAIN, SECONDS } from "../plot/axis.js";
import { lineChart } from "../plot/lines.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Branch } from "../network/model.js" */
/** @import { Chart } from "../plot/lines.js" */

const SPANS = { "15m": "15 minutes", "1h": "Hour", "6h": "6 hours", "24h": "Day", "168h": "Week", "2160h": "90 days" };
/** @type {Record<string, number>} */
const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000 };
/** A node that misses more steps than this was away, and its line breaks. */
const MOST_STEPS_JOINED = 2.5;

/** @type {(text: string) => number} Reads whole seconds as Go writes them, such as 5m0s. */
const milliseconds = (text) => sum([...text.matchAll(/(\d+)([hms])/g)], ([, amount, unit]) => Number(amount) * UNIT_MS[unit]);

/**
 * @template {{ at: string }} Point
 * @param {string} label
 * @param {Point[]} history
 * @param {(point: Point) => number} figure
 * @param {Omit<Chart, "label" | "series" | "x">} scale
 * @returns {Child}
 */
function chart(label, history, figure, scale) {
  const points = history.map((point) => ({ x: Date.parse(point.at), y: figure(point) }));
  return card(label, false, points.length === 0
    ? empty("Nothing in this span", "Choose a longer one, or wait for the node’s probe to report.")
    : lineChart({ label, series: [{ name: label, points }], x: CLOCK, ...scale }));
}

/** @type {(node: NodeStatus, history: Series<NodePoint>, span: [number, number]) => Child} */
function usageCharts(node, { points, step }, span) {
  const scale = { span, longestStep: MOST_STEPS_JOINED * milliseconds(step) };
  return [
    chart("CPUs in use", points, (point) => point.busy_cpus, { ...scale, y: PLAIN, ceiling: node.cpus }),
    chart("Memory in use", points, (point) => bytesOf(point.used_memory), { ...scale, y: BYTES, ceiling: bytesOf(node.memory) }),
    chart("Traffic", points, (point) => point.traffic_mbps, { ...scale, y: MBPS }),
  ];
}

/** @type {(node: NodeStatus) => Child} */
function nodeTiles(node) {
  const busy = busyShare(node);
  const memory = bytesOf(node.memory);
  return [
    tile("Free CPUs", whole(node.free_cpus), `of ${whole(node.cpus)}${busy === undefined ? "" : `; ${percent(busy)} are busy`}`, node.free_cpus / node.cpus),
    memory > 0 && tile("Free memory", size(bytesOf(node.free_memory)), `of ${size(memory)}`, bytesOf(node.free_memory) / memory),
    node.gpus > 0 && tile("Free GPUs", whole(node.free_gpus), `of ${whole(node.gpus)}`, node.free_gpus / node.gpus),
  ];
}

/** @type {(branch: Branch) => Child} */
const linkTiles = ({ uplink }) => uplink && [
  tile("Uplink", rate(uplink), source(uplink) + (uplink.measured_at ? `, at ${moment(uplink.measured_at)}` : "")),
  tile("Latency", uplink.origin === "assumed" ? NOTHING : latency(uplink.latency_us), "one way, on this link"),
];

/** @type {(node: NodeStatus) => Child} */
function controls({ name, state, draining }) {
  const path = pathOf("nodes", name);
  const forget = () => send("DELETE", path).then(() => (location.hash = linkTo("nodes")));
  return [
    draining ? action("Resume", () => send("POST", `${path}/resume`)) : action("Drain", () => send("POST", `${path}/drain`)),
    state !== "alive" && action("Forget", forget, `Forget ${name}, and free all that it holds?`),
  ];
}

/** @type {(name: string, asked?: string) => Promise<Child>} */
export async function historyPage(name, asked) {
  const network = await readNetwork();
  const branch = network.named.get(name);
  if (!branch) return empty(`There is no node or switch named ${name}`, "It may have been forgotten. ", link(linkTo("network"), "See the network"));
  const since = pick(SPANS, asked);
  const isNode = network.nodes.includes(branch);
  const below = [...branch.switches, ...branch.nodes];
  /** @type {[NodeStatus | false, Series<NodePoint> | false, Series<LinkPoint> | undefined]} */
  const [node, usage, tests] = await Promise.all([
    isNode && read(pathOf("nodes", name)),
    isNode && read(`${pathOf("history/nodes", name)}?since=${since}`),
    branch.uplink && read(`${pathOf("history/links", name)}?since=${since}`),
  ]);
  /** @type {[number, number]} */
  const span = [Date.now() - milliseconds(since), Date.now()];
  const place = branch.parent && [" under ", link(linkTo("network", branch.parent.name), branch.parent.name)];
  return [
    heading(name, node ? ["Node", place, node.address && ` at ${node.address}`] : ["Switch", place],
      choice("since", since, SPANS), node && isAdmin() && controls(node)),
    node && [row(stateOf(node), labelsOf(node).map(tag)), node.warnings?.map((warning) => notice("warning", "Warning:", warning))],
    tiles(node ? nodeTiles(node) : tile("Below it", count(branch.nodes.length, "node"), `and ${whole(branch.switches.length)} further switches`), linkTiles(branch)),
    columns("charts",
      node && usage && usageCharts(node, usage, span),
      tests && chart("Uplink bandwidth", tests.points, (point) => point.bandwidth_mbps, { span, y: MBPS }),
      tests && chart("Uplink latency", tests.points, (point) => point.latency_us / 1e6, { span, y: SECONDS })),
    !node && card("Attached", false, row(below.map((next) => link(linkTo("network", next.name), tag(next.name))))),
  ];
}
