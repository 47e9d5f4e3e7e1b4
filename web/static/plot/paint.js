// The style sheet's colours and type, for a canvas.

/** @typedef {CanvasRenderingContext2D} Pen */

export const FONT_SIZE = 12;
export const GAP = 8;
const SERIES = 8;
const RAMP = ["ramp-0", "ramp-1", "ramp-2", "ramp-3"];

/** @type {(index: number) => string} The name of a series' colour. */
export const seriesColour = (index) => `series-${index % SERIES}`;

/** @type {(index: number) => string} */
export const seriesStyle = (index) => `var(--${seriesColour(index)})`;

/** @type {(share: number) => string} A place on the ramp, from 0 to 1, as CSS. */
export function rampStyle(share) {
  const position = share * (RAMP.length - 1);
  const stop = Math.min(Math.floor(position), RAMP.length - 2);
  return `color-mix(in srgb, var(--${RAMP[stop]}), var(--${RAMP[stop + 1]}) ${Math.round((position - stop) * 100)}%)`;
}

/** @type {Map<string, string>} */
const resolved = new Map();

/** @type {() => void} */
export const forgetColours = () => resolved.clear();

/** @type {(name: string) => string} A colour of the present theme. */
export function colour(name) {
  if (!resolved.has(name)) {
    // Only a real property turns light-dark() into a colour.
    document.head.style.color = `var(--${name})`;
    resolved.set(name, getComputedStyle(document.head).color);
  }
  return resolved.get(name) ?? "";
}

/** @type {(width: number, height: number) => OffscreenCanvasRenderingContext2D} */
export const scratch = (width, height) =>
  /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }));

/** @type {(shades: number) => Uint8ClampedArray} The ramp as RGBA. */
export function rampPixels(shades) {
  const pen = scratch(shades, 1);
  const ramp = pen.createLinearGradient(0, 0, shades, 0);
  RAMP.forEach((name, index) => ramp.addColorStop(index / (RAMP.length - 1), colour(name)));
  pen.fillStyle = ramp;
  pen.fillRect(0, 0, shades, 1);
  return pen.getImageData(0, 0, shades, 1).data;
}

/** @type {(pen: Pen, text: string, x: number, y: number, align: CanvasTextAlign, ink?: string) => void} */
export function write(pen, text, x, y, align, ink = "muted") {
  pen.textAlign = align;
  pen.fillStyle = colour(ink);
  pen.fillText(text, x, y);
}

/**
 * Host names differ at the end of their first part, so the domain goes first, and then the start.
 * @type {(pen: Pen, text: string, width: number) => string}
 */
export function shorten(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const host = text.replace(/(?<=.)\.[a-z].*/i, "");
  let shown = host;
  for (let cut = 1; cut < host.length && pen.measureText(shown).width > width; cut++) shown = `…${host.slice(cut)}`;
  return shown;
}

/** @type {(pen: Pen, texts: string[], limit: number) => number} The room that labels need beside a plot. */
export function gutter(pen, texts, limit) {
  const longest = texts.reduce((best, text) => (text.length > best.length ? text : best), "");
  return longest ? Math.ceil(Math.min(pen.measureText(longest).width + GAP / 2, limit)) + GAP : 0;
}
