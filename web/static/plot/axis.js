// Ticks at round figures, for each kind of quantity.

import { bandwidth, duration, moment, percent, rounded, size, sizeUnit, timeUnit } from "../lib/format.js";
import { colour, FONT_SIZE, GAP, write } from "./paint.js";

/** @import { Pen } from "./paint.js" */

/** @typedef {{ at: number, text: string, length?: number }} Tick With a length, it names the stretch that starts there. */
/** @typedef {{ format: (value: number) => string, ticks: (low: number, high: number, wanted: number) => Tick[] }} Quantity */

export const AXIS_HEIGHT = FONT_SIZE + 1.5 * GAP;
/** The room that one tick of a level axis needs. */
export const TICK_WIDTH = 90;

const MINUTE_MS = 60_000;
const CLOCK_STEPS_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080, 20160, 43200];
const DAY_MINUTES = 1440;
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 9 });

/** @type {(low: number, high: number, step: number) => number[]} */
function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step || 0);
}

/** @type {(format: Quantity["format"], unitFor: (high: number) => [number, string]) => Quantity} One axis has one unit. */
const quantity = (format, unitFor) => ({
  format,
  ticks(low, high, wanted) {
    const [unit, name] = unitFor(high);
    const rough = (high - low) / unit / Math.max(1, wanted);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    return multiples(low / unit, high / unit, step).map((at) => ({ at: at * unit, text: at === 0 ? "0" : `${precise.format(at)} ${name}`.trim() }));
  },
});

export const PLAIN = quantity(rounded, () => [1, ""]);
export const SHARE = quantity(percent, () => [0.01, "%"]);
export const SECONDS = quantity(duration, timeUnit);
export const BYTES = quantity(size, sizeUnit);
export const MBPS = quantity(bandwidth, (high) => (high >= 1000 ? [1000, "Gbit/s"] : [1, "Mbit/s"]));

/** @type {Quantity} Dates, in milliseconds. */
export const CLOCK = {
  format: moment,
  ticks(low, high, wanted) {
    const minutes = CLOCK_STEPS_MINUTES.find((step) => step * MINUTE_MS * wanted >= high - low) ?? Infinity;
    const zone = new Date(high).getTimezoneOffset() * MINUTE_MS;
    const format = new Intl.DateTimeFormat(undefined, minutes < DAY_MINUTES ? { timeStyle: "short" } : { month: "short", day: "numeric" });
    return multiples(low - zone, high - zone, minutes * MINUTE_MS).map((at) => ({ at: at + zone, text: format.format(at + zone) }));
  },
};

/**
 * Draws a level axis below a plot, leaving out the labels that would collide.
 * @param {Pen} pen
 * @param {Tick[]} ticks At pixels.
 * @param {{ top: number, bottom: number, width: number }} room The rules run from top to bottom.
 * @returns {void}
 */
export function drawAxis(pen, ticks, { top, bottom, width }) {
  let freeFrom = 0;
  for (const { at, text, length = 0 } of ticks) {
    const half = pen.measureText(text).width / 2;
    const middle = Math.min(at + length / 2, width - half);
    if (middle - half < freeFrom) continue;
    freeFrom = middle + half + GAP;
    pen.fillStyle = colour("line");
    pen.fillRect(Math.round(at), top, 1, bottom - top + GAP / 2);
    write(pen, text, middle, bottom + GAP + FONT_SIZE / 2, "center");
  }
}
