// The gang matrix, and the jobs that run, wait or have ended.

import { read } from "../lib/api.js";
import { count, whole } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { maySubmit } from "../lib/session.js";
import { card, choice, code, empty, heading, hint, linkButton, pager, pick } from "../lib/widgets.js";
import { readNetwork } from "../network/model.js";
import { jobTable, noJobs, readJobs } from "./job-table.js";
import { gangMatrix } from "./matrix.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */
/** @import { Network } from "../network/model.js" */

const PERIODS = { now: "Now", ended: "Ended" };
/** Few running jobs are shown at once, so that the queue below them stays in sight. */
const PAGE_SIZES = { running: 10, queued: 50, ended: 50 };

/** @type {(matrix: Matrix, network: Network) => Child} */
function matrixCard(matrix, network) {
  const { slots, slice, nodes } = matrix;
  if (slots.length > 0) {
    const turns = slots.length > 1 ? `${count(slots.length, "slot")} take turns of ${slice}; a faint job is a guest` : "No job has to take turns";
    return card("Gang matrix", hint(turns), gangMatrix(matrix, network));
  }
  return card("Gang matrix", false, nodes.length === 0
    ? empty("No node runs jobs", "Start the probes with ", code("--run-as"), ", which says whose account jobs use.")
    : empty("Every CPU is idle", "Running jobs show here, on their CPUs, in the slots in which they take turns."));
}

/** @type {(state: keyof typeof PAGE_SIZES, query: Route["query"], none: Child) => Promise<Child>} The address has a cursor for each state. */
async function list(state, query, none) {
  const { jobs, next } = await readJobs(state, PAGE_SIZES[state], query[state]);
  return [jobs.length === 0 ? none : jobTable(jobs, state), pager(query[state], next, state)];
}

/** @type {(query: Route["query"]) => Promise<Child>} */
async function present(query) {
  const [matrix, network, running, queued] = await Promise.all([
    read("/v1/matrix"), readNetwork(), list("running", query, noJobs()), list("queued", query, hint("A job that cannot start shows here, with the reason.")),
  ]);
  return [
    matrixCard(matrix, network),
    card("Running", hint(`${whole(matrix.running)} in all`), running),
    card("Waiting", hint(`${whole(matrix.queued)} in all`), queued),
  ];
}

/** @type {View} */
export async function render({ id, query }) {
  if (id === "new") return (await import("./submit.js")).submitPage();
  if (id) return (await import("./job.js")).jobPage(id);
  const period = pick(PERIODS, query.show);
  return [
    heading("Jobs", "Jobs that share CPUs take turns as gangs",
      choice("show", period, PERIODS), maySubmit() && linkButton(linkTo("jobs", "new"), "Submit a job", "primary")),
    period === "now" ? await present(query) : card("Ended", hint("Newest first"), await list("ended", query, noJobs())),
  ];
}
