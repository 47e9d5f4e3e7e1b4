// A square of cells from senders to receivers, shaded on a logarithmic scale, with a texture for what was not measured.

import { element } from "../lib/dom.js";
import { least, most } from "../lib/numbers.js";
import { legend, plot, swatch } from "./canvas.js";
import { colour, FONT_SIZE, GAP, gutter, rampPixels, scratch, shorten, write } from "./paint.js";

/** @import { Description } from "../lib/dom.js" */
/** @import { Caption } from "./canvas.js" */
/** @import { Pen } from "./paint.js" */

/** @typedef {keyof typeof TEXTURES} Texture */
/** @typedef {{ value?: number, texture?: Texture }} Cell */
/** @typedef {{ name: string, first: number, size: number }} Label A stretch of an axis, in cells. */

/**
 * @template {Cell} Shown
 * @typedef {object} Chart
 * @property {string} label
 * @property {Shown[]} cells Row by row.
 * @property {Label[][]} tiers Of labels, from the cells outwards.
 * @property {(value: number) => string} format
 * @property {(value: number) => string} brief For the inside of a cell.
 * @property {(cell: Shown) => Caption} describe
 * @property {Partial<Record<Texture | "plain", string>>} [meanings]
 */

export const MAX_SIDE = 256;
const TILE = 7;
const STRIPE = `M-1 1L1-1M0 ${TILE}L${TILE} 0M${TILE - 1} ${TILE + 1}l2-2`;
const TEXTURES = {
  striped: { path: STRIPE, ink: "card", opacity: 0.6 },
  dotted: { path: "M3 3.5h1.5", ink: "card", opacity: 0.7 },
  hatched: { path: STRIPE, ink: "control-line", opacity: 1 },
  crossed: { path: `${STRIPE}M0 0L${TILE} ${TILE}`, ink: "error", opacity: 1 },
};
const SHADES = 256;
const CHANNELS = 4;
const OPAQUE = 255;
const LINE = 18;
/** A narrower scale would paint the noise of an even network as if it were structure. */
const LEAST_SCALE_RATIO = 2;
/** Denser lines would hide the thin stripe of one slow node. */
const LEAST_SEPARATED = 24;
const LEAST_CELL_FOR_FIGURES = 40;
/** Of 255: on a lighter shade, figures are dark. */
const LIGHT_SHADE = 140;

/** @type {(side: number, size: number, fill: (pixels: Uint8ClampedArray) => void) => OffscreenCanvasRenderingContext2D} */
function enlarged(side, size, fill) {
  const [image, small, large] = [new ImageData(side, side), scratch(side, side), scratch(size, size)];
  fill(image.data);
  small.putImageData(image, 0, 0);
  large.imageSmoothingEnabled = false;
  large.drawImage(small.canvas, 0, 0, size, size);
  return large;
}

/** @type {(pen: Pen, cells: Cell[], size: number, texture: Texture) => void} */
function drawTexture(pen, cells, size, texture) {
  const { path, ink, opacity } = TEXTURES[texture];
  const tile = Object.assign(scratch(TILE, TILE), { strokeStyle: colour(ink), globalAlpha: opacity, lineWidth: 1.25 });
  tile.stroke(new Path2D(path));
  const layer = enlarged(Math.sqrt(cells.length), size, (mask) =>
    cells.forEach((cell, index) => (mask[(index + 1) * CHANNELS - 1] = cell.texture === texture ? OPAQUE : 0)));
  Object.assign(layer, { globalCompositeOperation: "source-in", fillStyle: layer.createPattern(tile.canvas, "repeat") }).fillRect(0, 0, size, size);
  pen.drawImage(layer.canvas, 0, 0);
}

/** @type {(pen: Pen, labels: Label[], room: { pitch: number, size: number, right: number, width: number, tier: number }) => void} */
function drawTier(pen, labels, { pitch, size, right, width, tier }) {
  let [freeBelow, freeAfter] = [-Infinity, -GAP];
  const ink = tier > 0 ? "text" : "muted";
  for (const label of labels) {
    const [start, length] = [Math.round(label.first * pitch), label.size * pitch];
    pen.fillStyle = colour("card");
    const thickness = 1 + 2 * tier;
    if (start > 0 && length >= LEAST_SEPARATED) pen.fill(new Path2D(`M${start - tier} 0h${thickness}v${size}h-${thickness}zM0 ${start - tier}h${size}v${thickness}H0z`));
    const middle = start + length / 2;
    if (middle < freeBelow) continue;
    freeBelow = middle + FONT_SIZE + 2;
    const text = shorten(pen, label.name, width - GAP);
    write(pen, text, right - GAP, Math.min(middle, size - FONT_SIZE / 2), "right", ink);
    const half = pen.measureText(text).width / 2;
    if (middle - half < freeAfter || middle + half > size) continue;
    freeAfter = middle + half + GAP;
    write(pen, text, middle, -(tier + 0.5) * LINE, "center", ink);
  }
}

/** @type {<Shown extends Cell>(chart: Chart<Shown>) => Description} */
export function heatMap({ label, cells, tiers, format, brief, describe, meanings = {} }) {
  const side = Math.sqrt(cells.length);
  const high = most(cells, ({ value }) => value ?? 0);
  const low = Math.min(least(cells, ({ value }) => value || Infinity), high / LEAST_SCALE_RATIO);
  const present = new Set(cells.map(({ value, texture }) => texture ?? (value === undefined ? undefined : "plain")));
  const textures = /** @type {Texture[]} */ (Object.keys(TEXTURES)).filter((texture) => present.has(texture));
  /** @type {(value: number) => number} Where its colour starts in the ramp. */
  const shadeOf = (value) => CHANNELS * (value > low ? Math.round(((SHADES - 1) * Math.log(value / low)) / Math.log(high / low)) : 0);

  const drawn = plot(label, (pen, width, setHeight) => {
    const gutters = tiers.map((labels) => gutter(pen, labels.map(({ name }) => name), width / 6));
    const [left, top] = [gutters.reduce((a, b) => a + b, 0), tiers.length * LINE];
    const size = width - left;
    const pitch = size / side;
    setHeight(top + size);
    pen.translate(left, top);
    pen.fillStyle = colour("inset");
    pen.fillRect(0, 0, size, size);
    const ramp = rampPixels(SHADES);
    pen.drawImage(enlarged(side, size, (pixels) => cells.forEach(({ value }, index) => {
      if (value === undefined) return;
      for (let channel = 0, shade = shadeOf(value); channel < CHANNELS; channel++) pixels[index * CHANNELS + channel] = ramp[shade + channel];
    })).canvas, 0, 0);
    for (const texture of textures) drawTexture(pen, cells, size, texture);
    if (pitch >= LEAST_CELL_FOR_FIGURES) cells.forEach(({ value }, index) => {
      if (value === undefined) return;
      const [red, green, blue] = ramp.subarray(shadeOf(value));
      const ink = 0.3 * red + 0.59 * green + 0.11 * blue > LIGHT_SHADE ? "black" : "white";
      write(pen, brief(value), ((index % side) + 0.5) * pitch, (Math.floor(index / side) + 0.5) * pitch, "center", ink);
    });
    tiers.forEach((labels, tier) => drawTier(pen, labels, { pitch, size, tier, width: gutters[tier], right: tier && -gutters[0] }));
    return {
      rows: side,
      columns: () => side,
      locate: (x, y) => ({ row: Math.floor((y - top) / pitch), column: Math.floor((x - left) / pitch) }),
      inspect: ({ row, column }) =>
        ({ x: left + column * pitch, y: top + row * pitch, width: pitch, height: pitch, ...describe(cells[row * side + column]) }),
    };
  });
  const keys = /** @type {const} */ (["plain", ...textures]).map((look) => present.has(look) && meanings[look] && [swatch(look), meanings[look]]);
  return element("div", { class: "heat-map" }, drawn, legend(high > 0 && [format(low), swatch("ramp"), format(high)], ...keys));
}
