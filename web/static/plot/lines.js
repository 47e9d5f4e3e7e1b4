// A chart of lines. Each series has a dash and a marker as well as a colour.

import { element } from "../lib/dom.js";
import { least, most, nearest } from "../lib/numbers.js";
import { AXIS_HEIGHT, drawAxis, TICK_WIDTH } from "./axis.js";
import { legend, plot } from "./canvas.js";
import { colour, GAP, gutter, seriesColour, seriesStyle, write } from "./paint.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Quantity, Tick } from "./axis.js" */
/** @import { Pen } from "./paint.js" */

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ name: string, points: Point[] }} Series The points rise in x. */

/**
 * @typedef {object} Chart
 * @property {string} label
 * @property {Series[]} series
 * @property {Quantity} x
 * @property {Quantity} y It starts at zero, unless isLogarithmic.
 * @property {[number, number]} [span] Of x, where that is not the points' own.
 * @property {number} [ceiling] The least top of y.
 * @property {number} [longestStep] A line breaks where two points are further apart in x.
 * @property {boolean} [isLogarithmic] Of y.
 */

const HEIGHT = 200;
const Y_TICKS = 6;
const HEADROOM = 1.08;
const MARKER_RADIUS = 4;
const MARKER_SPACING = 24;
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];
/** Each is drawn around the origin. There are more than dashes, so that the pairs differ for longer. */
const MARKERS = ["M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "M-3-3h6v6h-6z", "M0-4.5 4 3h-8z", "M0-4.5 4.5 0 0 4.5-4.5 0z", "M0 4.5 4-3h-8z"];

/** @type {(chart: Chart, points: Point[]) => { ticks: Tick[], share: (y: number) => number }} */
function verticalScale({ y, ceiling = 0, isLogarithmic }, points) {
  const top = Math.max(ceiling, most(points, (point) => point.y) * HEADROOM) || 1;
  const smallest = least(points, (point) => point.y || Infinity);
  if (!isLogarithmic || smallest > top) return { ticks: y.ticks(0, top, Y_TICKS), share: (value) => value / top };
  const low = Math.floor(Math.log10(smallest));
  const powers = Math.log10(top) - low;
  const stride = Math.ceil(powers / Y_TICKS);
  const marks = Array.from({ length: Math.floor(powers / stride) + 1 }, (_, index) => 10 ** (low + index * stride));
  return { ticks: marks.map((at) => ({ at, text: y.format(at) })), share: (value) => Math.max(0, Math.log10(value) - low) / powers };
}

/** @type {(pen: Pen, pixels: Point[], index: number, longestStep: number) => void} */
function drawSeries(pen, pixels, index, longestStep) {
  pen.strokeStyle = pen.fillStyle = colour(seriesColour(index));
  Object.assign(pen, { lineWidth: 2, lineJoin: "round" }).setLineDash(DASHES[index % DASHES.length]);
  /** @type {(at: number) => boolean} */
  const isJoined = (at) => pixels[at]?.x - pixels[at - 1]?.x <= longestStep;
  pen.beginPath();
  pixels.forEach(({ x, y }, at) => (isJoined(at) ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  pen.stroke();
  const marker = new Path2D(MARKERS[index % MARKERS.length]);
  const isSparse = (pixels.at(-1)?.x ?? 0) - pixels[0]?.x >= MARKER_SPACING * (pixels.length - 1);
  pixels.forEach(({ x, y }, at) => {
    // A dense line is marked only where it breaks off.
    if (!isSparse && isJoined(at + 1)) return;
    pen.translate(x, y);
    pen.fill(marker);
    pen.translate(-x, -y);
  });
}

/** @type {(series: Series, index: number) => Child} */
const legendEntry = ({ name }, index) => [
  element("svg", { viewBox: "-14 -6 28 12", width: 28, height: 12, style: `color: ${seriesStyle(index)}` },
    element("path", { d: "M-14 0h28", stroke: "currentcolor", "stroke-width": 2, "stroke-dasharray": DASHES[index % DASHES.length].join(" ") }),
    element("path", { d: MARKERS[index % MARKERS.length], fill: "currentcolor" })),
  name,
];

/** @type {(chart: Chart) => Child} */
export function lineChart(chart) {
  const { series, x, y, longestStep = Infinity } = chart;
  const points = series.flatMap((one) => one.points);
  const [low, high] = chart.span ?? [least(points, (point) => point.x), most(points, (point) => point.x)];
  const vertical = verticalScale(chart, points);
  const drawn = plot(chart.label, (pen, width, setHeight) => {
    setHeight(HEIGHT);
    const left = gutter(pen, vertical.ticks.map(({ text }) => text), width / 3);
    const bottom = HEIGHT - AXIS_HEIGHT;
    const perX = (width - left - 2 * GAP) / (high - low || 1);
    /** @type {(value: number) => number} */
    const across = (value) => left + GAP + (value - low) * perX;
    /** @type {(value: number) => number} */
    const up = (value) => bottom - vertical.share(value) * (bottom - GAP);
    for (const { at, text } of vertical.ticks) {
      pen.fillStyle = colour("line");
      pen.fillRect(left, Math.round(up(at)), width - left, 1);
      write(pen, text, left - GAP, up(at), "right");
    }
    const ticks = x.ticks(low, high, (width - left) / TICK_WIDTH).map(({ at, text }) => ({ at: across(at), text }));
    drawAxis(pen, ticks, { top: bottom, bottom, width });
    const pixels = series.map((one) => one.points.map((point) => ({ x: across(point.x), y: up(point.y) })));
    pixels.forEach((line, index) => drawSeries(pen, line, index, longestStep * perX));
    return {
      rows: series.length,
      columns: (row) => pixels[row].length,
      locate(atX, atY) {
        const closest = pixels.map((line) => nearest(line, (pixel) => Math.abs(pixel.x - atX)));
        const row = nearest([...pixels.keys()], (index) => Math.abs((pixels[index][closest[index]]?.y ?? Infinity) - atY));
        return { row, column: closest[row] };
      },
      inspect({ row, column }) {
        const [point, pixel] = [series[row].points[column], pixels[row][column]];
        const box = { x: pixel.x - MARKER_RADIUS, y: pixel.y - MARKER_RADIUS, width: 2 * MARKER_RADIUS, height: 2 * MARKER_RADIUS };
        return { ...box, subject: series[row].name, figure: y.format(point.y), remarks: [x.format(point.x)] };
      },
    };
  });
  return [drawn, series.length > 1 && legend(...series.map(legendEntry))];
}
