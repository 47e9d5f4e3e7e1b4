// Lists of jobs.

import { pathOf, read, send } from "../lib/api.js";
import { action } from "../lib/forms.js";
import { count, elapsed, moment, NOTHING, whole } from "../lib/format.js";
import { linkTo, queryString } from "../lib/route.js";
import { mayChange, maySubmit } from "../lib/session.js";
import { code, empty, hint, link, status, table } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** @type {(state: string, limit: number, cursor?: string) => Promise<{ jobs: Job[], next: string }>} */
export const readJobs = (state, limit, cursor) => read(`/v1/jobs${queryString({ state, limit, cursor })}`);

/** @type {(work: Work) => boolean} */
export const isActive = ({ state }) => state === "queued" || state === "running";

/** @type {(list: string, work: Work) => Child} */
export const cancelButton = (list, work) =>
  isActive(work) && mayChange(work.owner) && action("Cancel", () => send("DELETE", pathOf(list, work.id)), `Cancel ${work.name || work.id}?`);

/** @type {(job: Job) => string} */
export function remarkOn({ state, reason, promised_at, exit_code, hosts }) {
  if (state === "running") return reason ?? (hosts ? `on ${count(new Set(hosts).size, "node")}` : "");
  return [reason ?? (exit_code ? `exit status ${exit_code}` : ""), promised_at && `starts by ${moment(promised_at)}`].filter(Boolean).join("; ");
}

/** @type {(job: Job) => string} How long it has waited, or has run. */
export function timeOf({ state, submitted_at, started_at, ended_at }) {
  if (state === "queued") return elapsed(submitted_at);
  return started_at ? elapsed(started_at, ended_at) : NOTHING;
}

/** @type {(jobs: Job[], kind: "brief" | "queued" | "running" | "ended") => Child} */
export const jobTable = (jobs, kind) => table(jobs, ({ id }) => id, [
  { title: "Id", cell: ({ id }) => hint(id) },
  { title: "Job", look: "prose", cell: ({ id, name }) => link(linkTo("jobs", id), name) },
  (kind === "brief" || kind === "ended") && { title: "State", cell: ({ state }) => status(state) },
  kind !== "brief" && { title: "Owner", cell: ({ owner }) => owner },
  { title: "Ranks", look: "number", cell: ({ ranks }) => whole(ranks) },
  kind === "queued" && { title: "Priority", look: "number", cell: ({ priority }) => whole(priority) },
  { title: kind === "queued" ? "Waited" : "Time", look: "number", cell: timeOf },
  { title: kind === "queued" ? "Why it waits" : "Note", look: "prose", cell: (job) => hint(remarkOn(job)) },
  (kind === "queued" || kind === "running") && { title: "", look: "number", cell: (job) => cancelButton("jobs", job) },
]);

export const noJobs = () =>
  empty("No jobs here", "Start one with ", code("huddle run -- COMMAND"), maySubmit() && [", or ", link(linkTo("jobs", "new"), "submit one")], ".");
