// The heat map with its legend, its list of racks, and a tooltip that follows the pointer or the arrow keys.

import { element, find, hint, update } from "./dom.js";
import { bandwidth, count, duration } from "./format.js";
import { buildGrid } from "./grid.js";
import { paint } from "./heatmap.js";

/** @import { Cell, Grid } from "./grid.js" */
/** @import { Layout } from "./heatmap.js" */
/** @import { Network, Path, Rack } from "./network.js" */

/** @typedef {{ row: number, column: number }} Spot */

/** @type {Record<string, Spot | undefined>} */
const ARROWS = {
  ArrowUp: { row: -1, column: 0 },
  ArrowDown: { row: 1, column: 0 },
  ArrowLeft: { row: 0, column: -1 },
  ArrowRight: { row: 0, column: 1 },
};
const SHIFT_STRIDE = 10;
const TOOLTIP_GAP = 8;

const canvas = find("map", HTMLCanvasElement);
const cursor = find("map-cursor", HTMLElement);
const tooltip = find("map-tooltip", HTMLElement);

/** @type {{ network: Network, grid: Grid, layout: Layout } | undefined} */
let shown;
/** @type {Spot | undefined} */
let spot;

/** @type {(link: Link) => string} */
const rate = (link) => (link.origin === "lower_bound" ? "at least " : "") + bandwidth(link.bandwidth_mbps);

/**
 * @param {Path} path
 * @returns {string[]} The headline, then remarks.
 */
function describePath({ kind, link, narrowest }) {
  if (kind === "self") return ["The same node"];
  if (kind === "unreachable") return ["Unreachable", "These two cannot exchange traffic"];
  if (!link) return ["Not measured", "Placement estimates it from other pairs"];
  const latency = `${duration(link.latency_us / 1e6)} one way`;
  if (kind === "unknown") return ["Not measured", `Placement assumes ${rate(link)}, ${latency}`];
  const origin = (link.origin ?? "declared").replace("_", " ") + (link.stale ? ", stale" : "");
  return [rate(link), `${latency}, ${origin}`, ...(narrowest ? [`Limited by the uplink of ${narrowest}`] : [])];
}

/**
 * @param {Cell} cell
 * @param {string[]} names
 * @returns {HTMLElement[]}
 */
function describeCell({ from, to, path }, names) {
  const [headline, ...remarks] = describePath(path);
  return [element("span", {}, `${names[from]} → ${names[to]}`), element("strong", {}, headline), ...remarks.map(hint)];
}

/**
 * @param {Spot | undefined} wanted
 * @returns {void}
 */
function pointAt(wanted) {
  const side = shown?.grid.side ?? 0;
  spot = wanted && Math.min(wanted.row, wanted.column) >= 0 && Math.max(wanted.row, wanted.column) < side ? wanted : undefined;
  cursor.hidden = !spot;
  if (!spot || !shown) return update(tooltip, []);
  update(tooltip, describeCell(shown.grid.cells[spot.row * side + spot.column], shown.network.names));
  const { left, top, cell } = shown.layout;
  const x = left + spot.column * cell;
  const y = top + spot.row * cell;
  Object.assign(cursor.style, { left: `${x}px`, top: `${y}px`, width: `${cell}px`, height: `${cell}px` });
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(0, Math.min(x + (cell - width) / 2, canvas.clientWidth - width))}px`;
  tooltip.style.top = `${spot.row < side / 2 ? y + cell + TOOLTIP_GAP : y - height - TOOLTIP_GAP}px`;
}

/**
 * @param {Network} network
 * @param {Grid} grid
 * @returns {void}
 */
function draw(network, grid) {
  if (canvas.clientWidth === 0) return;
  shown = { network, grid, layout: paint(canvas, network, grid) };
  pointAt(spot);
}

/** @type {() => void} */
const redraw = () => shown && draw(shown.network, shown.grid);

/**
 * @param {Grid} grid
 * @returns {HTMLElement[]}
 */
function legend({ kinds, slowest, fastest }) {
  /** @type {(kind: string) => HTMLElement} */
  const swatch = (kind) => element("span", { className: `swatch ${kind}` });
  return [
    kinds.has("known") && element("span", {}, bandwidth(slowest), swatch("known"), bandwidth(fastest)),
    kinds.has("unknown") && element("span", {}, swatch("unknown"), "not measured"),
    kinds.has("unreachable") && element("span", {}, swatch("unreachable"), "unreachable"),
  ].filter((entry) => entry !== false);
}

/**
 * @param {Grid} grid
 * @returns {string}
 */
function caption({ nodesPerCell, isSampled }) {
  if (nodesPerCell === 1) return "Bandwidth from row to column";
  return `Each cell shows the slowest pair ${isSampled ? "in a sample " : ""}of ${nodesPerCell} × ${nodesPerCell} nodes`;
}

/**
 * @param {Rack} rack
 * @returns {HTMLElement}
 */
function rackItem({ name, size, uplink }) {
  const speed = uplink ? `, uplink ${uplink.origin === "assumed" ? "not measured" : rate(uplink)}` : "";
  return element("li", {}, element("strong", {}, name), " ", hint(count(size, "node") + speed));
}

/**
 * @param {Network} network
 * @returns {void}
 */
export function showNetwork(network) {
  const isEmpty = network.names.length === 0;
  find("network", HTMLElement).hidden = find("map-caption", HTMLElement).hidden = isEmpty;
  find("network-empty", HTMLElement).hidden = !isEmpty;
  if (isEmpty) return;
  const grid = buildGrid(network);
  draw(network, grid);
  update(find("map-caption", HTMLElement), [new Text(caption(grid))]);
  update(find("legend", HTMLElement), legend(grid));
  update(find("racks", HTMLElement), network.racks.map(rackItem));
}

/**
 * @param {PointerEvent} event
 * @returns {void}
 */
function followPointer({ offsetX, offsetY }) {
  if (!shown) return;
  const { left, top, cell } = shown.layout;
  pointAt({ row: Math.floor((offsetY - top) / cell), column: Math.floor((offsetX - left) / cell) });
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function followKeys(event) {
  if (event.key === "Escape") return pointAt(undefined);
  const step = ARROWS[event.key];
  if (!step || !shown) return;
  event.preventDefault();
  const last = shown.grid.side - 1;
  /** @type {(from: number, by: number) => number} */
  const move = (from, by) => Math.max(0, Math.min(last, from + by * (event.shiftKey ? SHIFT_STRIDE : 1)));
  pointAt({ row: move(spot?.row ?? 0, step.row), column: move(spot?.column ?? 0, step.column) });
}

canvas.addEventListener("pointermove", followPointer);
canvas.addEventListener("pointerdown", followPointer);
// A finger leaves as soon as it has tapped.
canvas.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || pointAt(undefined));
canvas.addEventListener("keydown", followKeys);
canvas.addEventListener("blur", () => pointAt(undefined));
window.addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
