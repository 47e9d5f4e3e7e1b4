// The cells of the heat map. In a large cluster a cell covers several pairs, and shows the worst.

/** @import { Network, Path } from "./network.js" */

/** @typedef {{ from: number, to: number, path: Path }} Cell */

/**
 * @typedef {object} Grid
 * @property {number} side Cells in a row.
 * @property {number} nodesPerCell
 * @property {boolean} isSampled Not every pair was looked at.
 * @property {Cell[]} cells Row by row.
 * @property {Set<Path["kind"]>} kinds Those that the cells show.
 * @property {number} slowest The low end of the colour scale.
 * @property {number} fastest The high end.
 */

const MAX_SIDE = 256;
/** Bounds the work: up to MAX_SIDE times this many nodes, every pair counts. */
const MAX_NODES_READ_PER_CELL = 8;
/** A narrower scale would paint the noise of an even network as if it were structure. */
const LEAST_SCALE_RATIO = 2;

/**
 * @param {Path} path
 * @returns {number} Lower for a path that matters more.
 */
function priority({ kind, link }) {
  if (kind === "known" && link) return link.bandwidth_mbps;
  if (kind === "unreachable") return 0;
  return kind === "unknown" ? Number.MAX_VALUE : Infinity;
}

/**
 * @param {Network} network
 * @param {number[]} senders
 * @param {number[]} receivers
 * @returns {Cell}
 */
function worstPair(network, senders, receivers) {
  let worst = { from: senders[0], to: receivers[0], path: network.path(senders[0], receivers[0]) };
  for (const from of senders) {
    for (const to of receivers) {
      const path = network.path(from, to);
      if (priority(path) < priority(worst.path)) worst = { from, to, path };
    }
  }
  return worst;
}

/**
 * @param {Network} network
 * @returns {Grid}
 */
export function buildGrid(network) {
  const nodes = network.names.length;
  const nodesPerCell = Math.ceil(nodes / MAX_SIDE);
  const stride = Math.ceil(nodesPerCell / MAX_NODES_READ_PER_CELL);
  const groups = Array.from({ length: Math.ceil(nodes / nodesPerCell) }, (_, index) => {
    const first = index * nodesPerCell;
    const length = Math.ceil(Math.min(nodesPerCell, nodes - first) / stride);
    return Array.from({ length }, (__, step) => first + step * stride);
  });
  const cells = groups.flatMap((senders) => groups.map((receivers) => worstPair(network, senders, receivers)));
  const rates = cells.filter(({ path }) => path.kind === "known").map(({ path }) => priority(path));
  const fastest = rates.reduce((a, b) => Math.max(a, b), 0);
  const slowest = rates.reduce((a, b) => Math.min(a, b), fastest / LEAST_SCALE_RATIO);
  const kinds = new Set(cells.map(({ path }) => path.kind));
  return { side: groups.length, nodesPerCell, isSampled: stride > 1, cells, kinds, slowest, fastest };
}
