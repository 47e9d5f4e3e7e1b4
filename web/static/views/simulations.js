// Starts simulations, and shows their progress and results.

import { keep, pathOf, read, send } from "../lib/api.js";
import { countField, field, form, menu, readBase64, readText } from "../lib/forms.js";
import { elapsed, moment, percent } from "../lib/format.js";
import { linkTo, linkWith, queryString } from "../lib/route.js";
import { maySubmit } from "../lib/session.js";
import { card, code, empty, heading, hint, link, meter, pager, pick, row, status, table } from "../lib/widgets.js";
import { simulationReport } from "../plot/simulation.js";
import { cancelButton, isActive } from "./job-table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */

const PAGE_SIZE = 50;
const SOURCES = { pattern: "Patterns", trace: "A trace", workload: "An SWF log", history: "This server’s jobs" };
const WORD_LISTS = ["pattern", "queue", "cosched", "slice"];
const NUMBER_LISTS = ["level", "load", "bandwidth_mbps"];

/** @type {(name: string, text: string) => (string | number)[]} */
function listOf(name, text) {
  // A pattern's options have commas of their own.
  const words = text.split(name === "pattern" ? /,?\s+/ : /[\s,]+/).filter(Boolean);
  if (WORD_LISTS.includes(name)) return words;
  const wrong = words.find((word) => !Number.isFinite(Number(word)));
  if (wrong) throw new Error(`“${wrong}” is not a number.`);
  return words.map(Number);
}

/** @type {(values: Record<string, any>) => Promise<void>} */
async function start({ trace, workload, measured, ...values }) {
  const lists = [...WORD_LISTS, ...NUMBER_LISTS].filter((name) => values[name]).map((name) => [name, listOf(name, values[name])]);
  const { id } = await send("POST", "/v1/simulations", {
    ...values, ...Object.fromEntries(lists), measured: Boolean(measured),
    trace: trace && [{ name: trace.name, data: await readBase64(trace) }], workload: workload && (await readText(workload)),
  });
  location.hash = linkTo("simulations", id);
}

/** @type {(asked?: string) => Child} */
function startForm(asked) {
  const source = pick(SOURCES, asked);
  const isLog = source === "workload" || source === "history";
  /** @type {(event: { target: HTMLSelectElement }) => void} */
  const onchange = ({ target }) => location.replace(linkWith({ source: target.value }));
  const [label, props] = /** @type {const} */ ({
    pattern: ["Patterns, a job each", { value: "ring:size=8KiB alltoall:size=4KiB" }],
    trace: ["Dimemas or SimGrid trace", { type: "file" }],
    workload: ["Log", { type: "file" }],
    history: ["Ended within", { value: "168h" }],
  })[source];
  return card("New simulation", false, form("Start", "A field may list several values. Every combination is run.", start,
    menu("Workload", "", SOURCES, { value: source, onchange }),
    field(label, source, { key: source, required: true, ...props }),
    source === "pattern" && countField("Ranks", "ranks", { placeholder: "16" }),
    !isLog && countField("Copies", "copies", { placeholder: "1" }),
    menu("Platform", "measured", { "": "A plain one", yes: "This cluster" }),
    field("Name", "name"),
    field("Queues", "queue", { value: isLog ? "fcfs easy default" : "", placeholder: "default" }),
    !isLog && field("Coscheduling", "cosched", { value: "gang local sb" }),
    field("Jobs a CPU", "level", { placeholder: "such as 1 2 4" }),
    field("Slices", "slice", { placeholder: "such as 20ms 1s" }),
    !isLog && field("Background load", "load", { placeholder: "such as 0 0.5" }),
    !isLog && field("Mbit/s", "bandwidth_mbps", { placeholder: "such as 100 1000" })));
}

/** @type {(simulation: Simulation) => Child} */
const progressOf = ({ state, progress, reason }) => (state === "running" ? [meter(progress), percent(progress)] : hint(reason));

/** @type {(id: string, query: Route["query"]) => Promise<Child>} */
async function simulationPage(id, query) {
  /** @type {Simulation} */
  const simulation = await read(pathOf("simulations", id));
  const { name, owner, state, report } = simulation;
  if (report) keep(pathOf("simulations", id));
  return [
    heading(name || id, [link(linkTo("simulations"), "Simulations"), ` · by ${owner}`], cancelButton("simulations", simulation)),
    report ? simulationReport(report, query) : [
      row(status(state), progressOf(simulation)),
      isActive(simulation) && empty("No results yet", "They show here as soon as the last run ends."),
    ],
  ];
}

/** @type {View} */
export async function render({ id, query }) {
  if (id) return simulationPage(id, query);
  /** @type {{ simulations: Simulation[], next: string }} */
  const { simulations, next } = await read(`/v1/simulations${queryString({ limit: PAGE_SIZE, cursor: query.cursor })}`);
  const list = table(simulations, (simulation) => simulation.id, [
    { title: "Simulation", look: "prose", cell: (simulation) => link(linkTo("simulations", simulation.id), simulation.name || simulation.id) },
    { title: "State", cell: ({ state }) => status(state) },
    { title: "Owner", cell: ({ owner }) => owner },
    { title: "Started", cell: ({ created_at }) => moment(created_at) },
    { title: "Time", look: "number", cell: ({ created_at, ended_at }) => elapsed(created_at, ended_at) },
    { title: "Progress", look: "prose", cell: progressOf },
    { title: "", look: "number", cell: (simulation) => cancelButton("simulations", simulation) },
  ]);
  const none = empty("No simulations yet", maySubmit() ? "Start one above, or run " : "Run ", code("huddle simulate"), " to see what a policy would do.");
  return [
    heading("Simulations", "Try a policy, a faster network or more load before your users do"),
    maySubmit() && startForm(query.source),
    card("Studies", false, simulations.length > 0 ? list : none, pager(query.cursor, next)),
  ];
}
