// The form that asks for a placement. The address holds the request, so a link gives the same answer.

import { read, readNodes, send } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { countField, describeError, field, form, menu, readText } from "../lib/forms.js";
import { outdate } from "../lib/live.js";
import { linkTo, linkWith, queryString } from "../lib/route.js";
import { card, code, empty, heading, hint } from "../lib/widgets.js";
import { readNetwork } from "../network/model.js";
import { freeCPUs, noNodes } from "../network/nodes.js";
import { describePlacement } from "./placement.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Query, Route } from "../lib/route.js" */

const FILE = "file";
const MOST_RANKS_SUGGESTED = 256;
const FILE_SUMMARY = "A CSV of src,dst,bytes, a square matrix, or Open MPI’s monitoring output.";

/** @type {{ asked: string, placement?: Placement, error?: unknown } | undefined} The answer for one address. */
let latest;

/** @type {(query: Query) => Query} The part of the address that is the request. */
const askedIn = ({ source, pattern, ranks, ranks_per_node, cpus_per_rank, memory_per_rank, contiguous }) =>
  ({ source, pattern, ranks, ranks_per_node, cpus_per_rank, memory_per_rank, contiguous });

/** @type {(query: Query, traffic_text?: string) => Promise<Placement>} */
function place({ source, pattern, ranks, ranks_per_node, cpus_per_rank, memory_per_rank, contiguous }, traffic_text) {
  const counts = Object.entries({ ranks, ranks_per_node, cpus_per_rank }).map(([name, text]) => [name, Number(text) || undefined]);
  return send("POST", "/v1/placements", {
    ...(traffic_text ? { traffic_text } : { pattern: [source, pattern].filter(Boolean).join(":") }),
    ...Object.fromEntries(counts), memory_per_rank, contiguous: Boolean(contiguous), with_baseline: true,
  });
}

/** @type {(values: Record<string, any>, format?: string) => Promise<void>} */
async function submit(values, format) {
  const placement = await place(values, values.traffic_text && (await readText(values.traffic_text))).catch((error) => {
    location.replace(linkWith({ placed: "" }));
    throw error;
  });
  latest = { asked: queryString(askedIn(values)), placement };
  location.hash = linkTo("place", "", { ...askedIn(values), format, placed: 1 });
  outdate([]);
}

/** @type {(query: Query) => typeof latest} Asks again for a link that was followed. */
function answerTo(query) {
  const asked = queryString(askedIn(query));
  if (!query.placed || (query.source === FILE && latest?.asked !== asked)) return undefined;
  if (latest?.asked !== asked) {
    const answer = (latest = { asked });
    place(query).then((placement) => ({ placement }), (error) => ({ error })).then((outcome) => Object.assign(answer, outcome)).then(() => outdate([]));
  }
  return latest;
}

/** @type {(query: Route["query"], patterns: Pattern[], ranks: number) => Child} */
function requestForm(query, patterns, ranks) {
  const source = query.source ?? patterns[0].name;
  const pattern = patterns.find(({ name }) => name === source);
  const example = pattern?.example.split(":")[1];
  const sources = { ...Object.fromEntries(patterns.map(({ name }) => [name, name])), [FILE]: "From a file…" };
  /** @type {(event: { target: HTMLSelectElement }) => void} */
  const onchange = ({ target }) => location.replace(linkWith({ source: target.value, pattern: "", placed: "" }));
  return form("Place job", pattern?.summary ?? FILE_SUMMARY, (values) => submit(values, query.format),
    menu("Traffic", "source", sources, { value: source, onchange }),
    pattern
      ? field("Pattern options", "pattern", { key: source, value: query.pattern, placeholder: example && `such as ${example}` })
      : field("Traffic file", "traffic_text", { key: FILE, type: "file", required: true }),
    countField("Ranks", "ranks", { value: query.ranks ?? (pattern && !query.placed ? ranks : ""), placeholder: "from traffic" }),
    countField("Ranks per node", "ranks_per_node", { value: query.ranks_per_node, placeholder: "any" }),
    countField("CPUs per rank", "cpus_per_rank", { value: query.cpus_per_rank, placeholder: "1" }),
    field("Memory per rank", "memory_per_rank", { value: query.memory_per_rank, placeholder: "such as 2GiB" }),
    menu("A node’s ranks", "contiguous", { "": "any", yes: "consecutive" }, { value: query.contiguous }));
}

/** It is kept, since a suggestion that followed the load would overwrite what is being typed. */
let suggestedRanks = 0;

/** @type {View} */
export async function render({ query }) {
  const answer = answerTo(query);
  const [nodes, network, { patterns }] = await Promise.all([readNodes(), readNetwork(), read("/v1/patterns")]);
  const title = heading("Place", "See where a job’s ranks should go. Nothing is started or reserved.");
  if (nodes.length === 0) return [title, noNodes()];
  suggestedRanks ||= Math.min(freeCPUs(nodes), MOST_RANKS_SUGGESTED);
  /** @type {Child} */
  let outcome = empty("No placement yet", "Choose a pattern, or upload the traffic that ", code("huddle launch --record"), " saved, and press Place job.");
  if (answer?.placement) outcome = await describePlacement(answer.placement, network, query.format);
  else if (answer?.error) outcome = describeError(answer.error);
  else if (answer) outcome = element("p", { "aria-busy": true }, hint("Searching for the best order…"));
  return [title, card("The job", false, requestForm(query, patterns, suggestedRanks || 1)), outcome];
}
