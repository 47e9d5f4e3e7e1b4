// Paints a grid on a canvas, in the style sheet's colours.

import { bandwidth } from "./format.js";

/** @import { Grid } from "./grid.js" */
/** @import { Network, Path } from "./network.js" */

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{ left: number, top: number, cell: number, size: number }} Layout Where the cells lie, in CSS pixels. */
/** @typedef {{ text: string, start: number, length: number }} Label A stretch of an axis. */

const SHADES = 256;
const RAMP = ["--ramp-0", "--ramp-1", "--ramp-2", "--ramp-3"];
const CHANNELS = 4;
const FONT_SIZE = 12;
const LINE = 18;
const GAP = 8;
const HATCH_SPACING = 6;
const MAX_LABEL_SHARE = 0.18;
const LEAST_CELL_FOR_NAMES = 13;
/** Denser lines would hide the thin stripe of one slow node. */
const LEAST_SEPARATED = 20;
const LEAST_CELL_FOR_FIGURES = 40;
/** Of 255: on a lighter shade, figures are dark. */
const LIGHT_SHADE = 140;

/** @type {(name: string) => string} */
const style = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** @type {(width: number, height: number) => OffscreenCanvasRenderingContext2D} */
const scratch = (width, height) => /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d"));

/**
 * @param {Grid} grid
 * @returns {(path: Path) => Uint8ClampedArray | undefined} A path's colour as RGBA. An unknown path has none.
 */
function palette({ slowest, fastest }) {
  const plainKinds = ["unreachable", "self"];
  const pen = scratch(SHADES + plainKinds.length, 1);
  const ramp = pen.createLinearGradient(0, 0, SHADES, 0);
  RAMP.forEach((name, index) => ramp.addColorStop(index / (RAMP.length - 1), style(name)));
  pen.fillStyle = ramp;
  pen.fillRect(0, 0, SHADES, 1);
  plainKinds.forEach((kind, index) => {
    pen.fillStyle = style(`--${kind}`);
    pen.fillRect(SHADES + index, 0, 1, 1);
  });
  const { data, width } = pen.getImageData(0, 0, pen.canvas.width, 1);
  const colours = Array.from({ length: width }, (_, index) => data.subarray(index * CHANNELS, (index + 1) * CHANNELS));
  return ({ kind, link }) => {
    if (kind === "unknown") return undefined;
    if (!link) return colours[SHADES + plainKinds.indexOf(kind)];
    return colours[Math.round(((SHADES - 1) * Math.log(link.bandwidth_mbps / slowest)) / Math.log(fastest / slowest))];
  };
}

/**
 * The hatching shows through wherever a path is unknown.
 * @param {Pen} pen
 * @param {Grid} grid
 * @param {Layout} layout
 * @returns {void}
 */
function paintCells(pen, grid, { cell, size }) {
  const hatch = scratch(HATCH_SPACING, HATCH_SPACING);
  hatch.strokeStyle = style("--hatch");
  hatch.stroke(new Path2D(`M0 ${HATCH_SPACING}L${HATCH_SPACING} 0`));
  pen.fillStyle = pen.createPattern(hatch.canvas, "repeat") ?? "";
  pen.fillRect(0, 0, size, size);

  const colourOf = palette(grid);
  const image = new ImageData(grid.side, grid.side);
  grid.cells.forEach(({ path }, index) => image.data.set(colourOf(path) ?? [], index * CHANNELS));
  const small = scratch(grid.side, grid.side);
  small.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(small.canvas, 0, 0, size, size);

  if (cell < LEAST_CELL_FOR_NAMES) return;
  pen.textAlign = "center";
  grid.cells.forEach(({ path }, index) => {
    const [red, green, blue] = colourOf(path) ?? [];
    const hasFigure = path.kind === "known" && cell >= LEAST_CELL_FOR_FIGURES;
    const figure = hasFigure && path.link ? bandwidth(path.link.bandwidth_mbps).replace(/ (.)bit\/s/, "$1") : "";
    pen.fillStyle = 0.3 * red + 0.59 * green + 0.11 * blue > LIGHT_SHADE ? "#10202b" : "#fff";
    pen.fillText(path.kind === "unreachable" ? "×" : figure, ((index % grid.side) + 0.5) * cell, (Math.floor(index / grid.side) + 0.5) * cell);
  });
}

/**
 * @param {Pen} pen
 * @param {Label[]} stretches
 * @param {number} size
 * @param {number} thickness
 * @returns {void}
 */
function separate(pen, stretches, size, thickness) {
  pen.fillStyle = style("--card");
  for (const { start, length } of stretches) {
    if (start === 0 || length < LEAST_SEPARATED) continue;
    const at = Math.round(start - thickness / 2);
    pen.fillRect(at, 0, thickness, size);
    pen.fillRect(0, at, size, thickness);
  }
}

/**
 * Host names differ at the end of their first part, so the domain goes first, and then the start.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} width
 * @returns {string}
 */
function shorten(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const host = text.replace(/(?<=.)\.[a-z].*/i, "");
  let shown = host;
  for (let cut = 1; cut < host.length && pen.measureText(shown).width > width; cut++) shown = `…${host.slice(cut)}`;
  return shown;
}

/**
 * Writes labels beside and above the cells, leaving out those that would collide.
 * @param {Pen} pen
 * @param {Label[]} labels
 * @param {{ right: number, width: number, above: number, size: number }} room
 * @returns {void}
 */
function writeLabels(pen, labels, { right, width, above, size }) {
  let freeBelow = -Infinity;
  let freeAfter = -GAP;
  for (const { text, start, length } of labels) {
    const middle = start + length / 2;
    if (middle < freeBelow) continue;
    freeBelow = middle + FONT_SIZE;
    const shown = shorten(pen, text, width);
    pen.textAlign = "right";
    pen.fillText(shown, right, Math.min(middle, size - FONT_SIZE / 2));
    const half = pen.measureText(shown).width / 2;
    if (middle - half < freeAfter || middle + half > size) continue;
    freeAfter = middle + half + GAP;
    pen.textAlign = "center";
    pen.fillText(shown, middle, above);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Network} network
 * @param {Grid} grid
 * @returns {Layout}
 */
export function paint(canvas, network, grid) {
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  const width = canvas.clientWidth;
  const nodeFont = `${FONT_SIZE}px ${style("font-family")}`;
  const rackFont = `600 ${nodeFont}`;
  /** @type {(texts: string[], font: string) => number} */
  const gutterFor = (texts, font) => {
    pen.font = font;
    const widest = texts.reduce((most, text) => Math.max(most, pen.measureText(text).width), 0);
    return texts.length > 0 ? Math.ceil(Math.min(widest, width * MAX_LABEL_SHARE)) + GAP : 0;
  };
  const names = network.racks.length === 0 || width / grid.side >= LEAST_CELL_FOR_NAMES ? network.names : [];
  const nodeGutter = gutterFor(names, nodeFont);
  const rackGutter = gutterFor(network.racks.map(({ name }) => name), rackFont);
  const left = nodeGutter + rackGutter;
  const top = (nodeGutter && LINE) + (rackGutter && LINE) + GAP / 2;
  const size = width - left;
  const layout = { left, top, size, cell: size / grid.side };

  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round((top + size) * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(left, top);
  pen.textBaseline = "middle";
  pen.font = nodeFont;
  paintCells(pen, grid, layout);

  const perNode = layout.cell / grid.nodesPerCell;
  const nodes = names.map((text, number) => ({ text, start: number * perNode, length: perNode }));
  const racks = network.racks.map((rack) => ({ text: rack.name, start: rack.first * perNode, length: rack.size * perNode }));
  separate(pen, nodes, size, 1);
  separate(pen, racks, size, perNode >= LEAST_CELL_FOR_NAMES ? 4 : 1);
  pen.fillStyle = style("--muted");
  writeLabels(pen, nodes, { right: -GAP, width: nodeGutter - GAP, above: -(LINE + GAP / 2) / 2, size });
  pen.font = rackFont;
  pen.fillStyle = style("--text");
  writeLabels(pen, racks, { right: -nodeGutter - GAP, width: rackGutter - GAP, above: LINE / 2 - top, size });
  return layout;
}
