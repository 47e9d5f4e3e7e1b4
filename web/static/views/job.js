// One job: its facts, its output as it comes, and the traffic that Huddle learned from it.

import { pathOf, read } from "../lib/api.js";
import { bytesOf, count, moment, ranges, size, whole } from "../lib/format.js";
import { remembered } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { mayChange } from "../lib/session.js";
import { card, code, columns, empty, facts, heading, hint, link, row, status, tag } from "../lib/widgets.js";
import { heatMap, MAX_SIDE } from "../plot/heatmap.js";
import { cancelButton, remarkOn, timeOf } from "./job-table.js";
import { outputOf } from "./output.js";

/** @import { Child } from "../lib/dom.js" */

const MOST_HOSTS_SHOWN = 64;
const PLACED_BY = { pattern: "by its pattern", traffic: "by the traffic given", learned: "by the traffic of its last run", nothing: "with no traffic known" };

const trafficMap = remembered((/** @type {JobTraffic} */ { ranks, traffic }) => {
  const span = Math.ceil(ranks / MAX_SIDE);
  const side = Math.ceil(ranks / span);
  const names = Array.from({ length: side }, (_, index) => (span > 1 ? `${index * span}–${Math.min(ranks, (index + 1) * span) - 1}` : String(index)));
  /** @type {{ from: string, to: string, value?: number, messages: number }[]} */
  const cells = names.flatMap((from) => names.map((to) => ({ from, to, messages: 0 })));
  for (const { src, dst, bytes, messages = 1 } of traffic) {
    const cell = cells[Math.floor(src / span) * side + Math.floor(dst / span)];
    Object.assign(cell, { value: (cell.value ?? 0) + bytes, messages: cell.messages + messages });
  }
  return heatMap({
    label: "Bytes from rank to rank", cells, tiers: [names.map((name, first) => ({ name, first, size: 1 }))],
    format: size, brief: (bytes) => size(bytes).replace(/ (.)(iB)?/, "$1"),
    describe: ({ from, to, value, messages }) => ({ subject: `Rank ${from} → ${to}`, figure: size(value ?? 0), remarks: [count(messages, "message")] }),
  });
});

/** @type {(job: Job) => Promise<Child>} */
async function learnedTraffic({ id, ended_at }) {
  const seen = ended_at && (await read(`${pathOf("jobs", id)}/traffic`));
  if (seen?.traffic.length) return card("Learned traffic", hint("Bytes from row to column"), trafficMap(seen));
  return card("Learned traffic", false,
    empty(ended_at ? "None was seen" : "It shows when the job ends", "Huddle places the next run of this name and size by what these ranks send each other."));
}

/** @type {(hosts: string[]) => Child} */
function hostsOf(hosts) {
  const ranksOn = [...Map.groupBy(hosts.keys(), (rank) => hosts[rank])];
  return row(
    ranksOn.slice(0, MOST_HOSTS_SHOWN).map(([host, ranks]) => link(linkTo("network", host), tag(`${host}: ${ranges(ranks)}`))),
    ranksOn.length > MOST_HOSTS_SHOWN && hint(`and ${whole(ranksOn.length - MOST_HOSTS_SHOWN)} more`));
}

/** @type {(job: Job) => Child} */
function factsOf(job) {
  const { cpus, gpus, memory } = job.per_rank;
  const each = [count(cpus, "CPU"), gpus > 0 && count(gpus, "GPU"), bytesOf(memory) > 0 && size(bytesOf(memory))].filter(Boolean).join(", ");
  return card("Details", false, facts({
    Command: job.command && code(job.command.map((word) => (/^[\w./=:,@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ")),
    Ranks: `${whole(job.ranks)}, each with ${each}`,
    Sharing: job.exclusive ? "none" : job.cosched,
    Priority: job.priority !== 0 && whole(job.priority),
    Submitted: moment(job.submitted_at),
    Started: job.started_at && moment(job.started_at),
    Ended: job.ended_at && moment(job.ended_at),
    [job.state === "queued" ? "Waited" : "Time"]: timeOf(job) + (job.time_limit ? `; the limit is ${job.time_limit}` : ""),
    "Exit status": job.exit_code?.toString(),
    Placed: job.placed && `${PLACED_BY[job.placed.by]}${job.placed.gain > 1 ? `, for a gain of ${job.placed.gain.toFixed(2)}×` : ""}`,
    Nodes: job.hosts && hostsOf(job.hosts),
  }));
}

/** @type {(id: string) => Promise<Child>} */
export async function jobPage(id) {
  /** @type {Job} */
  const job = await read(pathOf("jobs", id));
  return [
    heading(job.name, [link(linkTo("jobs"), "Jobs"), ` · job ${job.id} · by ${job.owner}`], cancelButton("jobs", job)),
    row(status(job.state), hint(remarkOn(job))),
    mayChange(job.owner) && outputOf(job),
    columns("halves", factsOf(job), await learnedTraffic(job)),
  ];
}
