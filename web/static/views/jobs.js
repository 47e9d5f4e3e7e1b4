// The gang matrix, and the jobs that run, wait or have ended.

import { read } from "../lib/api.js";
import { byName, count, percent, ranges, whole } from "../lib/format.js";
import { remembered } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { maySubmit } from "../lib/session.js";
import { card, choice, empty, heading, hint, linkButton, pager, pick } from "../lib/widgets.js";
import { laneChart } from "../plot/lanes.js";
import { jobTable, noJobs, readJobs } from "./job-table.js";

/** @import { Child } from "../lib/dom.js" */

const PAGE_SIZE = 50;

/** @type {(id: string) => number} A job keeps its colour while others come and go. */
const seriesOf = (id) => [...id].reduce((total, letter) => total + letter.charCodeAt(0), 0);

/** @type {(job: SlotJob, firstCPU: Map<string, number>) => { start: number, end: number, job: SlotJob, node: string }[]} */
const barsOf = (job, firstCPU) => Object.entries(job.cpus).flatMap(([node, cpus]) => {
  const [sorted, offset] = [cpus.toSorted((a, b) => a - b), firstCPU.get(node) ?? 0];
  const lasts = sorted.filter((cpu, index) => sorted[index + 1] !== cpu + 1);
  return sorted.filter((cpu, index) => sorted[index - 1] !== cpu - 1).map((cpu, run) => ({ start: offset + cpu, end: offset + lasts[run] + 1, job, node }));
});

const gangMatrix = remembered((/** @type {Matrix} */ { nodes, slots }) => {
  let cpus = 0;
  const firstCPU = new Map(nodes.toSorted((a, b) => byName(a.name, b.name)).map((node) => [node.name, (cpus += node.cpus) - node.cpus]));
  return laneChart({
    label: "The gang matrix", span: { start: 0, end: cpus },
    lanes: slots.map(({ share, jobs }, index) => ({
      name: `Slot ${index + 1} · ${percent(share)}`, bars: jobs.flatMap((job) => barsOf(job, firstCPU)).sort((a, b) => a.start - b.start),
    })),
    ticks: () => nodes.map((node) => ({ at: (firstCPU.get(node.name) ?? 0) + node.cpus / 2, text: node.name })).sort((a, b) => a.at - b.at),
    look: ({ job }) => ({ series: seriesOf(job.id), text: job.name ?? "", isFaint: job.guest }),
    describe: ({ job, node }) => ({
      subject: `${node}, CPUs ${ranges(job.cpus[node].toSorted((a, b) => a - b))}`, figure: job.name ?? "Another’s job",
      remarks: job.guest ? ["A guest: its CPUs are idle in this slot"] : [], href: job.name && linkTo("jobs", job.id),
    }),
  });
});

/** @type {(matrix: Matrix) => Child} */
function matrixCard(matrix) {
  if (matrix.running > 0 && matrix.slots.length > 0) {
    const turns = matrix.slots.length > 1 ? `${count(matrix.slots.length, "slot")} take turns of ${matrix.slice}; a pale job is a guest` : "No job has to take turns";
    return card("Gang matrix", hint(turns), gangMatrix(matrix));
  }
  return card("Gang matrix", false, matrix.nodes.length === 0
    ? empty("No node runs jobs", "Start the probes with --run-as, which says whose account jobs use.")
    : empty("Every CPU is idle", "Running jobs show here, on their CPUs, in the slots in which they take turns."));
}

/** @type {View} */
export async function render({ id, query }) {
  if (id === "new") return (await import("./submit.js")).submitPage();
  if (id) return (await import("./job.js")).jobPage(id);
  /** @type {Matrix} */
  const matrix = await read("/v1/matrix");
  const lists = { running: `Running ${whole(matrix.running)}`, queued: `Waiting ${whole(matrix.queued)}`, ended: "Ended" };
  const state = pick(lists, query.state);
  const { jobs, next } = await readJobs(state, PAGE_SIZE, query.cursor);
  return [
    heading("Jobs", "Jobs that share CPUs take turns as gangs", maySubmit() && linkButton(linkTo("jobs", "new"), "Submit a job", "primary")),
    matrixCard(matrix),
    card("Queue", choice("state", state, lists, { cursor: "" }), jobs.length === 0 ? noJobs() : jobTable(jobs, state), pager(query.cursor, next)),
  ];
}
