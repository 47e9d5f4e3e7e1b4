// A simulation's results: policies side by side, sweeps as lines, and each job's response time.

import { element } from "../lib/dom.js";
import { bandwidth, count, duration, percent, rounded, whole } from "../lib/format.js";
import { most, remembered } from "../lib/numbers.js";
import { card, choice, columns, facts, hint, meter, notice, pick, table } from "../lib/widgets.js";
import { MBPS, PLAIN, SECONDS, SHARE } from "./axis.js";
import { legend, swatch } from "./canvas.js";
import { FAINT, laneChart } from "./lanes.js";
import { lineChart } from "./lines.js";
import { seriesStyle } from "./paint.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */
/** @import { Quantity } from "./axis.js" */

/** @typedef {{ title: string, quantity: Quantity, of: (result: SimulationResult) => number }} Measure */
/** @typedef {[name: string, result: SimulationResult][]} Rivals */

const MOST_POINTS = 400;
const MOST_JOBS = 60;
const HOUR = 3600;
/** Response times that differ by more than this factor get a logarithmic axis. */
const WIDE_SPREAD = 100;
const CPU_USES = /** @type {const} */ (["computing", "spinning", "switching", "background"]);

/** @type {Record<string, { title: string, quantity: Quantity, format: (value: number) => string }>} The settings that are numbers. */
const SWEPT = {
  level: { title: "Jobs a CPU", quantity: PLAIN, format: whole },
  slice: { title: "Slice", quantity: SECONDS, format: duration },
  load: { title: "Background load", quantity: SHARE, format: percent },
  bandwidth_mbps: { title: "Bandwidth", quantity: MBPS, format: bandwidth },
  buses: { title: "Buses", quantity: PLAIN, format: (buses) => (buses ? whole(buses) : "no limit") },
};

/** @type {Measure[]} */
const MEASURES = [
  { title: "Mean response time", quantity: SECONDS, of: (result) => result.mean_response },
  { title: "Jobs an hour", quantity: PLAIN, of: (result) => result.throughput * HOUR },
  { title: "Utilisation", quantity: SHARE, of: (result) => result.utilisation },
];

/** @type {(result: SimulationResult) => Measure} The bound of 10 s would hide all differences between traced jobs, which are often shorter. */
const slowdownFor = ({ cpu }) => (cpu
  ? { title: "Mean slowdown", quantity: PLAIN, of: (result) => result.mean_slowdown }
  : { title: "Bounded slowdown", quantity: PLAIN, of: (result) => result.mean_bounded_slowdown });

/** @type {(result: SimulationResult, setting: string) => any} */
const valueOf = (result, setting) => Reflect.get(result, setting) ?? 0;

/** @type {(rivals: Rivals, measure: Measure) => Child} */
function bars(rivals, { title, quantity, of }) {
  const highest = most(rivals, ([, result]) => of(result));
  return card(title, false, element("dl", { class: "bars" }, rivals.map(([name, result], index) =>
    [element("dt", {}, name), element("dd", {}, meter(of(result) / highest, seriesStyle(index)), quantity.format(of(result)))])));
}

/** @type {(policies: Map<string, SimulationResult[]>, setting: string, measure: Measure) => Child} */
function sweep(policies, setting, { title, quantity, of }) {
  // No limit on buses has no place on an axis.
  const series = [...policies].map(([name, results]) => ({
    name, points: results.map((result) => ({ x: valueOf(result, setting), y: of(result) })).filter(({ x }) => x > 0 || setting !== "buses").sort((a, b) => a.x - b.x),
  }));
  const label = `${title}, by ${SWEPT[setting].title.replace(/^./, (first) => first.toLowerCase())}`;
  return card(label, false, lineChart({ label, series, x: SWEPT[setting].quantity, y: quantity }));
}

const slowestFirst = remembered((/** @type {SimulationResult} */ { jobs }) => jobs.toSorted((a, b) => b.response - a.response));

/** @type {(rivals: Rivals) => Child} */
function responses(rivals) {
  const series = rivals.map(([name, result]) => {
    const jobs = slowestFirst(result);
    const stride = Math.ceil(jobs.length / MOST_POINTS);
    const points = Array.from({ length: Math.ceil(jobs.length / stride) }, (_, step) => ({ x: 1 - (step * stride) / jobs.length, y: jobs[step * stride].response }));
    return { name, points: points.reverse() };
  });
  const isLogarithmic = series.some(({ points }) => most(points, ({ y }) => y) > WIDE_SPREAD * points[0].y);
  const label = "Response times";
  return card(label, hint("That share of the jobs took at most so long"), lineChart({ label, series, x: SHARE, y: SECONDS, span: [0, 1], isLogarithmic }));
}

/** @type {(rivals: Rivals) => Child} */
function cpuTime(rivals) {
  const lanes = rivals.map(([name, { cpu }]) => {
    let end = 0;
    return { name, bars: CPU_USES.map((use, series) => ({ use, series, start: end, end: (end += cpu?.[use] ?? 0) })).filter((bar) => bar.end > bar.start) };
  });
  return card("Where the CPUs’ time went", hint("The rest is idle"), laneChart({
    label: "CPU time", lanes, span: { start: 0, end: 1 }, ticks: SHARE.ticks, look: ({ series, use }) => ({ series, texts: [use] }),
    describe: ({ use, start, end }, lane) => ({ subject: lanes[lane].name, figure: `${percent(end - start)} ${use}` }),
  }), legend(...CPU_USES.map((use, series) => [swatch("", `background: ${seriesStyle(series)}`), use])));
}

/** @type {(rivals: Rivals, asked?: string) => Child} */
function eachJob(rivals, asked) {
  const series = Math.max(0, rivals.findIndex(([name]) => name === asked));
  const [chosen, result] = rivals[series];
  const jobs = slowestFirst(result).slice(0, MOST_JOBS).sort((a, b) => a.submit - b.submit || a.start - b.start);
  const lanes = jobs.map((job) => ({
    name: job.name, bars: [{ start: 0, end: job.wait, job, isFaint: true }, { start: job.wait, end: job.response, job }].filter(({ start, end }) => end > start),
  }));
  const title = jobs.length < result.jobs.length ? `The slowest ${jobs.length} of ${count(result.jobs.length, "job")}` : "Each job’s response time";
  return card(title, rivals.length > 1 && choice("policy", chosen, Object.fromEntries(rivals.map(([name]) => [name, name]))), laneChart({
    label: title, lanes, span: { start: 0, end: most(rivals, ([, rival]) => slowestFirst(rival)[0].response) || 1 }, ticks: SECONDS.ticks,
    look: ({ isFaint, job }) => ({ series, isFaint, texts: [isFaint ? "waits" : duration(job.response)] }),
    describe: ({ job }) => ({
      subject: `${job.name}, ${count(job.ranks, "rank")}`, figure: duration(job.response), remarks: [`Waited ${duration(job.wait)}; takes ${duration(job.alone)} alone`],
    }),
  }), jobs.some(({ wait }) => wait > 0) && legend(
    [swatch("", `background: ${seriesStyle(series)}; opacity: ${FAINT}`), "waits"], [swatch("", `background: ${seriesStyle(series)}`), "has started"]));
}

/** @type {(report: SimulationReport, query: Route["query"]) => Child} */
export function simulationReport({ workload, platform, varied, notes = [], results }, query) {
  const swept = (varied ?? []).filter((setting) => setting in SWEPT);
  const named = (varied ?? []).filter((setting) => !(setting in SWEPT));
  /** @type {(result: SimulationResult) => string} */
  const policyOf = (result) => (named.length > 0 ? named : ["queue", "cosched"]).map((setting) => valueOf(result, setting) || "none").join(", ");
  const options = swept.map((setting) => Object.fromEntries(results.map((result) => [valueOf(result, setting), SWEPT[setting].format(valueOf(result, setting))])));
  const held = swept.map((setting, index) => pick(options[index], query[setting] ?? Object.keys(options[index]).at(-1)));
  /** @type {(free?: string) => SimulationResult[]} Those at the chosen value of every setting but one. */
  const resultsAlong = (free) => results.filter((result) => swept.every((setting, index) => setting === free || String(valueOf(result, setting)) === held[index]));
  /** @type {Rivals} */
  const rivals = resultsAlong().map((result) => [policyOf(result), result]);
  const hasJobs = rivals.length > 0 && rivals.every(([, { jobs }]) => jobs.length > 0);
  const choices = swept.map((setting, index) => [SWEPT[setting].title, choice(setting, held[index], options[index])]);
  return [
    card("The study", false, facts({ Workload: workload, Platform: platform, ...Object.fromEntries(choices) }), notes.map((note) => notice("info", "Note:", note))),
    rivals.length > 1 && columns("quarters", [...MEASURES, slowdownFor(results[0])].map((measure) => bars(rivals, measure))),
    swept.map((setting) => columns("halves", MEASURES.slice(0, 2).map((measure) => sweep(Map.groupBy(resultsAlong(setting), policyOf), setting, measure)))),
    columns("halves", hasJobs && rivals[0][1].jobs.length > 1 && responses(rivals), rivals[0]?.[1].cpu && cpuTime(rivals)),
    hasJobs && eachJob(rivals, query.policy),
    card("All results", false, table(results, (result) => String(results.indexOf(result)), [
      { title: "Policy", cell: policyOf },
      ...swept.map((setting) => numberColumn(SWEPT[setting].title, (result) => SWEPT[setting].format(valueOf(result, setting)))),
      numberColumn("Makespan", (result) => duration(result.makespan)),
      numberColumn("Mean wait", (result) => duration(result.mean_wait)),
      numberColumn("Longest wait", (result) => duration(result.max_wait)),
      ...MEASURES.map(({ title, quantity, of }) => numberColumn(title, (result) => quantity.format(of(result)))),
      numberColumn("Mean slowdown", (result) => rounded(result.mean_slowdown)),
      numberColumn("Bounded", (result) => rounded(result.mean_bounded_slowdown)),
    ])),
  ];
}

/** @type {(title: string, cell: (result: SimulationResult) => string) => import("../lib/widgets.js").Column<SimulationResult>} */
const numberColumn = (title, cell) => ({ title, cell, look: "number" });
