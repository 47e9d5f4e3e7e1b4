// Bars in lanes along one axis: a Gantt chart, or the gang matrix.

import { clamp, nearest } from "../lib/numbers.js";
import { AXIS_HEIGHT, drawAxis, TICK_WIDTH } from "./axis.js";
import { plot } from "./canvas.js";
import { colour, FONT_SIZE, GAP, gutter, seriesColour, shorten, write } from "./paint.js";

/** @import { Description } from "../lib/dom.js" */
/** @import { Quantity } from "./axis.js" */
/** @import { Box, Caption } from "./canvas.js" */
/** @import { Pen } from "./paint.js" */

/** @typedef {{ start: number, end: number }} Stretch */
/** @typedef {{ series: number, texts: string[], isFaint?: boolean }} Look The first text that fits is written. */

/**
 * @template {Stretch} Bar
 * @typedef {object} Chart
 * @property {string} label
 * @property {{ name: string, bars: Bar[] }[]} lanes The bars rise in start.
 * @property {Stretch} span What is in sight.
 * @property {Quantity["ticks"]} ticks
 * @property {(bar: Bar) => Look} look
 * @property {(bar: Bar, lane: number) => Caption} describe
 * @property {number} [rule] Where to draw a dashed line.
 */

const TALLEST_LANE = 34;
const USUAL_HEIGHT = 640;
/** Beyond this, lanes get thinner than a pixel: browsers refuse a much taller canvas. */
const GREATEST_HEIGHT = 4096;
const LEAST_SPACED = 5;
const LEAST_LABELLED = 16;
export const FAINT = 0.35;
/** As a part of the bar that follows it. */
const UNSEEN_GAP = 1e-3;

/** @type {(pen: Pen, box: Box, look: Look) => void} */
function drawBar(pen, { x, y, width, height }, { series, texts, isFaint }) {
  pen.fillStyle = colour(seriesColour(series));
  pen.globalAlpha = isFaint ? FAINT : 1;
  pen.fillRect(x, y, width >= LEAST_SPACED ? width - 1 : width, height);
  pen.globalAlpha = 1;
  const text = Math.min(width, height) >= LEAST_LABELLED && texts.find((one) => pen.measureText(one).width <= width - GAP / 2);
  if (text) write(pen, text, x + width / 2, y + height / 2, "center", isFaint ? "text" : "black");
}

/** @type {(bars: Stretch[]) => Stretch[]} In a very thin lane, colours would be noise: it shows only when it is busy. */
function busyStretches(bars) {
  /** @type {Stretch[]} */
  const joined = [];
  for (const { start, end } of bars) {
    const last = joined.at(-1);
    if (last && start - last.end <= (end - start) * UNSEEN_GAP) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** @type {<Bar extends Stretch>(chart: Chart<Bar>) => Description} */
export function laneChart({ label, lanes, span, ticks, look, describe, rule }) {
  return plot(label, (pen, width, setHeight) => {
    const bottom = Math.min(GREATEST_HEIGHT, lanes.length * clamp(Math.floor(USUAL_HEIGHT / lanes.length), 1, TALLEST_LANE));
    setHeight(bottom + AXIS_HEIGHT);
    const pitch = bottom / lanes.length;
    const margin = Math.floor(pitch / 8);
    const left = gutter(pen, lanes.map(({ name }) => name), width / 4);
    /** @type {(value: number) => number} */
    const across = (value) => left + clamp((value - span.start) / (span.end - span.start), 0, 1) * (width - left - 1);
    /** @type {(bar: Stretch, row: number) => Box} */
    const boxOf = ({ start, end }, row) => {
      const x = Math.round(across(start));
      return { x, y: row * pitch + margin, width: Math.max(1, Math.round(across(end)) - x), height: pitch - 2 * margin };
    };
    const marks = ticks(span.start, span.end, (width - left) / TICK_WIDTH)
      .map(({ at, text, length = 0 }) => ({ at: across(at), text, length: across(at + length) - across(at) }));
    drawAxis(pen, marks, { top: 0, bottom, width });

    const inSight = lanes.map(({ bars }) => bars.filter(({ start, end }) => end >= span.start && start <= span.end));
    const namedEvery = Math.ceil((FONT_SIZE + 2) / pitch);
    inSight.forEach((bars, row) => {
      if (row % namedEvery === Math.floor(namedEvery / 2)) write(pen, shorten(pen, lanes[row].name, left - GAP), left - GAP, (row + 0.5) * pitch, "right");
      if (pitch < LEAST_SPACED) return busyStretches(bars).forEach((stretch) => drawBar(pen, boxOf(stretch, row), { series: 0, texts: [] }));
      let paintedTo = 0;
      for (const bar of bars) {
        const box = boxOf(bar, row);
        // So the work is bounded by the pixels, however many bars share them.
        if (box.x + box.width <= paintedTo) continue;
        paintedTo = box.x + box.width;
        drawBar(pen, box, look(bar));
      }
    });
    if (rule && rule >= span.start && rule <= span.end) {
      Object.assign(pen, { strokeStyle: colour("text"), lineWidth: 1.5 }).setLineDash([4, 3]);
      pen.stroke(new Path2D(`M${across(rule)} 0v${bottom}`));
    }
    return {
      rows: lanes.length,
      columns: (row) => inSight[row].length,
      locate(x, y) {
        const row = Math.floor(y / pitch);
        /** @type {(bar: Stretch) => number} */
        const distance = ({ start, end }) => Math.max(across(start) - x, x - across(end));
        const column = nearest(inSight[row] ?? [], distance);
        return { row, column: column >= 0 && distance(inSight[row][column]) < GAP ? column : -1 };
      },
      inspect: ({ row, column }) => ({ ...boxOf(inSight[row][column], row), ...describe(inSight[row][column], row) }),
    };
  });
}
