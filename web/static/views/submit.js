// The form that submits a job.

import { read, send } from "../lib/api.js";
import { checkbox, countField, field, form, menu } from "../lib/forms.js";
import { linkTo } from "../lib/route.js";
import { isAdmin, maySubmit } from "../lib/session.js";
import { card, empty, heading } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

const QUOTED = /'([^']*)'|"([^"]*)"/g;
const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;

/** @type {(line: string) => string[]} */
function wordsOf(line) {
  if (line.replace(WORD, "").trim()) throw new Error("The command has a quote that is not closed.");
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2"));
}

/** @type {(values: Record<string, any>) => Promise<void>} */
async function submit({ command = "", ...request }) {
  const { id } = await send("POST", "/v1/jobs", { ...request, command: wordsOf(command) });
  location.hash = linkTo("jobs", id);
}

/** @returns {Promise<Child>} */
export async function submitPage() {
  if (!maySubmit()) return empty("This token may only read", "Sign in with one whose role is submit or admin.");
  /** @type {{ patterns: Pattern[] }} */
  const { patterns } = await read("/v1/patterns");
  return [
    heading("Submit a job", "Each rank runs the command, with RANK and WORLD_SIZE set"),
    card("The job", false, form("Submit", "Quotes group words. No shell reads the command: for pipes and variables, use sh -c '…'.", submit,
      field("Command", "command", { wide: true, required: true, placeholder: "python3 train.py --epochs 3" }),
      field("Name", "name", { placeholder: "the program’s" }),
      field("Directory", "chdir", { placeholder: "home" }),
      countField("Ranks", "ranks", { placeholder: "1" }),
      countField("Ranks per node", "ranks_per_node", { placeholder: "any" }),
      countField("CPUs per rank", "cpus_per_rank", { placeholder: "1" }),
      field("Memory per rank", "memory_per_rank", { placeholder: "such as 2GiB" }),
      countField("GPUs per rank", "gpus_per_rank", { min: 0, placeholder: "0" }),
      menu("Traffic", "pattern", { "": "as last learned", ...Object.fromEntries(patterns.map(({ name }) => [name, name])) }),
      field("Time limit", "time_limit", { placeholder: "such as 2h" }),
      field("Priority", "priority", { type: "number", max: !isAdmin() && 0, placeholder: "0" }),
      checkbox("Open MPI", "mpi"),
      checkbox("Share no CPU", "exclusive"))),
  ];
}
