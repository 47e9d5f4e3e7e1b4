// The heat map of paths between nodes. In a large cluster a cell covers several pairs, and shows the worst.

import { bandwidth, latency } from "../lib/format.js";
import { nearest, remembered } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { hint } from "../lib/widgets.js";
import { heatMap, MAX_SIDE } from "../plot/heatmap.js";
import { rate, source } from "./links.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Caption } from "../plot/canvas.js" */
/** @import { Cell, Label, Texture } from "../plot/heatmap.js" */
/** @import { Network, Path } from "./model.js" */

/** @typedef {{ figure: (link: Link) => number, badness: (link: Link) => number, format: (value: number) => string }} Metric */
/** @typedef {Cell & { from: number, to: number, path?: Path }} PairCell A node has no path to itself. */

const MOST_NAMED = 40;
/** @type {Record<string, Texture | undefined>} */
const TEXTURES = { inferred: "striped", lower_bound: "striped", declared: "dotted", assumed: "hatched" };
const MEANINGS = { plain: "measured", striped: "inferred or a bound", dotted: "declared", hatched: "unknown", crossed: "unreachable" };

/**
 * The nodes that stand for a cell's side: of each switch, the one with the worst link. Without a tree, just one.
 * @type {(network: Network, numbers: number[], metric: Metric) => number[]}
 */
function representatives({ nodes }, numbers, { badness }) {
  /** @type {(number: number) => number} */
  const goodness = (number) => {
    const { uplink } = nodes[number];
    return uplink && uplink.origin !== "assumed" ? -badness(uplink) : Infinity;
  };
  return [...Map.groupBy(numbers, (number) => nodes[number].parent).values()].map((rack) => rack[nearest(rack, goodness)]);
}

/** @type {(network: Network, metric: Metric, span: number) => PairCell[]} */
function worstPairs(network, metric, span) {
  const { length } = network.nodes;
  const groups = [...Map.groupBy(network.nodes.keys(), (number) => Math.floor(number / span)).values()];
  const standing = groups.map((numbers) => representatives(network, numbers, metric));
  /** @type {(path?: Path) => number} A known path says more than an unknown one. */
  const weight = (path) => (!path ? -Infinity : path.origin === "assumed" ? -Number.MAX_VALUE : metric.badness(path));
  /** @type {(cell: PairCell, from: number, to: number) => void} */
  const consider = (cell, from, to) => {
    const path = from === to ? undefined : network.path(from, to);
    if (!path || weight(path) <= weight(cell.path)) return;
    cell.from = from;
    cell.to = to;
    cell.path = path;
    cell.value = path.isUnreachable || path.origin === "assumed" ? undefined : metric.figure(path) || undefined;
    cell.texture = path.isUnreachable ? "crossed" : cell.value ? TEXTURES[path.origin ?? "declared"] : "hatched";
  };
  const cells = standing.flatMap((senders, row) => standing.map((others, column) => {
    const cell = { from: senders[0], to: others[0], path: undefined, value: undefined, texture: undefined };
    for (const from of senders) for (const to of row === column ? groups[row] : others) consider(cell, from, to);
    return cell;
  }));
  for (const key of network.listed.keys()) {
    const [from, to] = [Math.floor(key / length), key % length];
    consider(cells[Math.floor(from / span) * groups.length + Math.floor(to / span)], from, to);
  }
  return cells;
}

/** @type {(network: Network, cell: PairCell, isLatency: boolean) => Caption} */
function describe({ nodes }, { from, to, path }, isLatency) {
  const place = { subject: `${nodes[from].name} → ${nodes[to].name}`, href: linkTo("network", path?.narrowest || nodes[from].name) };
  if (!path) return { ...place, figure: "The same node" };
  if (path.isUnreachable) return { ...place, figure: "Unreachable", remarks: ["These two cannot exchange traffic"] };
  if (path.origin === "assumed") return { ...place, figure: "Unknown", remarks: ["Placement takes it for as slow as the slowest known"] };
  const figures = [path.bandwidth_mbps ? rate(path) : "Bandwidth unknown", `${latency(path.latency_us)} one way`];
  const [figure, other] = isLatency ? figures.reverse() : figures;
  return { ...place, figure, remarks: [`${other}, ${source(path)}`, ...(path.narrowest ? [`Limited by the uplink of ${path.narrowest}`] : [])] };
}

/** @type {(network: Network, span: number) => Label[][]} */
function tiersOf({ nodes, racks }, span) {
  let next = 0;
  const rackLabels = racks.map((rack) => ({ name: rack.name, size: rack.nodes.length / span, first: ((next += rack.nodes.length) - rack.nodes.length) / span }));
  const nodeLabels = nodes.map(({ name }, number) => ({ name, first: number / span, size: 1 / span }));
  if (racks.length === 0) return [nodeLabels];
  return nodes.length > MOST_NAMED ? [rackLabels] : [nodeLabels, rackLabels];
}

/** @type {(label: string, metric: Metric) => (network: Network) => Child} */
const mapOf = (label, metric) => remembered((network) => {
  const span = Math.ceil(network.nodes.length / MAX_SIDE);
  const map = heatMap({
    label: `${label} between each two nodes`, cells: worstPairs(network, metric, span), tiers: tiersOf(network, span), meanings: MEANINGS,
    format: metric.format, brief: (value) => metric.format(value).replace(/ (.)bit\/s| (.?s)/, "$1$2"),
    describe: (cell) => describe(network, cell, metric.format === latency),
  });
  const worst = `Each cell shows the worst ${network.root ? "pair" : "listed or sampled pair"} of ${span} × ${span} nodes.`;
  return [map, span > 1 && hint(worst)];
});

export const MAPS = {
  bandwidth: mapOf("Bandwidth", { figure: (link) => link.bandwidth_mbps, badness: (link) => -link.bandwidth_mbps, format: bandwidth }),
  latency: mapOf("Latency", { figure: (link) => link.latency_us, badness: (link) => link.latency_us, format: latency }),
};
