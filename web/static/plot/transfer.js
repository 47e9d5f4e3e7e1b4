// A transfer plan as a Gantt chart, with a lane for each sending or receiving port.

import { bandwidth, byName, count, duration, percent, rounded, size, whole } from "../lib/format.js";
import { clamp, remembered, sum } from "../lib/numbers.js";
import { linkWith } from "../lib/route.js";
import { card, choice, empty, linkButton, pick, tile, tiles } from "../lib/widgets.js";
import { SECONDS } from "./axis.js";
import { legend, swatch } from "./canvas.js";
import { laneChart } from "./lanes.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */
/** @import { Stretch } from "./lanes.js" */

const SIDES = { src: "By sender", dst: "By receiver" };
const ZOOM = 4;
const LANES_AROUND = 24;
/** A double has too few digits to draw a shorter part of a plan. */
const DEEPEST_ZOOM = 1e-9;
const BITS_PER_MEGABIT = 1e6;

const indexed = remembered((/** @type {Piece[]} */ pieces) => {
  /** @type {(side: keyof typeof SIDES) => { name: string, bars: Piece[] }[]} */
  const lanesBy = (side) => [...Map.groupBy(pieces, (piece) => piece[side])].map(([name, bars]) => ({ name, bars })).sort((a, b) => byName(a.name, b.name));
  const lanes = { src: lanesBy("src"), dst: lanesBy("dst") };
  const names = [...new Set([...lanes.src, ...lanes.dst].map(({ name }) => name))];
  return { lanes, series: new Map(names.map((name, index) => [name, index])), bytes: sum(pieces, ({ bytes }) => bytes) };
});

/** @type {(middle: number, wanted: number, makespan: number) => Stretch} */
function windowAround(middle, wanted, makespan) {
  const length = clamp(wanted, makespan * DEEPEST_ZOOM, makespan);
  const start = clamp(middle - length / 2, 0, makespan - length);
  return { start, end: start + length };
}

/** @type {(plan: TransferPlan, pieces: Piece[], query: Route["query"]) => Child} */
function gantt({ makespan, lower_bound }, pieces, query) {
  const { lanes, series } = indexed(pieces);
  const side = pick(SIDES, query.lanes);
  const peer = side === "src" ? "dst" : "src";
  const [from, to] = [Number(query.from) || 0, Number(query.to) || makespan];
  const span = windowAround((from + to) / 2, to - from, makespan);
  const [middle, length] = [(span.start + span.end) / 2, span.end - span.start];
  const focus = lanes[side].length > LANES_AROUND ? lanes[side].findIndex(({ name }) => name === query.node) : -1;
  const shown = focus < 0 ? lanes[side] : lanes[side].slice(clamp(focus - LANES_AROUND / 2, 0, lanes[side].length - LANES_AROUND)).slice(0, LANES_AROUND);
  /** @type {(at: number, wanted: number, node?: string) => string} */
  const linkAround = (at, wanted, node = query.node) => {
    const { start, end } = windowAround(at, wanted, makespan);
    return linkWith({ node, from: start, to: end - start < makespan ? end : "" });
  };
  const controls = [
    focus >= 0 && linkButton(linkWith({ node: "" }), "All nodes"),
    linkButton(linkAround(middle - length / 2, length), "Earlier"), linkButton(linkAround(middle + length / 2, length), "Later"),
    linkButton(linkAround(middle, length / ZOOM), "Zoom in"), linkButton(linkAround(middle, length * ZOOM), "Zoom out"), choice("lanes", side, SIDES),
  ];
  const chart = laneChart({
    label: "The plan", lanes: shown, span, ticks: SECONDS.ticks, rule: lower_bound,
    look: (piece) => ({ series: series.get(piece[peer]) ?? 0, texts: [piece[peer]] }),
    describe: ({ src, dst, bytes, offset, start, end }, lane) => ({
      subject: `${src} → ${dst}`, figure: size(bytes) + (offset > 0 ? `, after ${size(offset)}` : ""),
      href: linkAround((start + end) / 2, length / ZOOM, shown[lane].name),
      remarks: [`From ${duration(start)}, for ${duration(end - start)}`, `At ${bandwidth((8 * bytes) / (end - start) / BITS_PER_MEGABIT)}`],
    }),
  });
  const advice = `Colour shows when a port is busy. Click to zoom in, until each piece names its ${peer === "dst" ? "receiver" : "sender"}.`;
  return card("Schedule", controls, legend(advice, [swatch("rule"), "lower bound"]), chart);
}

/** @type {(plan: TransferPlan, query: Route["query"]) => Child} */
export function transferReport(plan, query) {
  const { algorithm, makespan, lower_bound, guarantee, transfers } = plan;
  if (!transfers?.length || makespan <= 0) {
    return empty("No schedule", algorithm === "all-at-once" ? "The files are sent all at once, with no plan." : "Nothing has to cross the network, or it is not planned yet.");
  }
  const { bytes, series } = indexed(transfers);
  const excess = makespan / lower_bound - 1;
  return [
    tiles(
      tile("Ends after", duration(makespan), excess < 0.005 ? "at the lower bound" : `${percent(excess)} over the lower bound`),
      tile("Lower bound", duration(lower_bound), "the busiest link’s time"),
      tile("Algorithm", algorithm, guarantee ? `proven within ${rounded(guarantee)}× of the bound` : "free of contention"),
      tile("Pieces", whole(transfers.length), `${size(bytes)} between ${count(series.size, "node")}`)),
    gantt(plan, transfers, query),
  ];
}
