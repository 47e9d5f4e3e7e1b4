// The form that asks for a placement.

import * as api from "./api.js";
import { find, notice, update } from "./dom.js";
import { describePlacement } from "./placement.js";
import { freeCPUs } from "./summary.js";

const MOST_RANKS_SUGGESTED = 256;
const MAX_FILE_MIB = 200;
const FILE_SUMMARY = "A CSV of src,dst,bytes, a square matrix, or Open MPI’s monitoring output.";

const form = find("place", HTMLFormElement);
const button = find("place-button", HTMLButtonElement);
const problems = find("place-problem", HTMLElement);
const result = find("placement", HTMLElement);
const source = find("pattern", HTMLSelectElement);
/** The inputs, by the field of the request that the server may find wrong. */
const inputs = {
  pattern: find("options", HTMLInputElement),
  traffic_text: find("file", HTMLInputElement),
  ranks: find("ranks", HTMLInputElement),
  ranks_per_node: find("ranks_per_node", HTMLInputElement),
  cpus_per_rank: find("cpus_per_rank", HTMLInputElement),
  memory_per_rank: find("memory_per_rank", HTMLInputElement),
};

/** @type {Pattern[]} */
let patterns = [];
/** @type {NodeStatus[]} */
let nodes = [];
let suggestedRanks = 0;

/** @returns {void} */
function followSource() {
  const pattern = patterns.find(({ name }) => name === source.value);
  const example = pattern?.example.split(":")[1];
  find("options-field", HTMLElement).hidden = !pattern;
  find("file-field", HTMLElement).hidden = inputs.traffic_text.disabled = Boolean(pattern);
  find("pattern-summary", HTMLElement).textContent = pattern?.summary ?? FILE_SUMMARY;
  inputs.pattern.placeholder = example ? `e.g. ${example}` : "";
  // A default shows only until the user types.
  inputs.ranks.defaultValue = pattern && suggestedRanks > 0 ? String(suggestedRanks) : "";
}

/**
 * Loads the patterns once, and tells the form of the latest nodes.
 * @param {NodeStatus[]} latest
 * @returns {Promise<void>}
 */
export async function prepareForm(latest) {
  nodes = latest;
  if (patterns.length === 0) {
    patterns = await api.patterns();
    source.prepend(...patterns.map(({ name }) => new Option(name)));
    source.selectedIndex = 0;
  }
  if (suggestedRanks === 0) {
    suggestedRanks = Math.min(freeCPUs(nodes), MOST_RANKS_SUGGESTED);
    followSource();
  }
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
async function readTraffic(file) {
  if (file.size > MAX_FILE_MIB * 2 ** 20) throw new Error(`${file.name} is over ${MAX_FILE_MIB} MiB: give it to huddle place instead.`);
  const stream = file.name.endsWith(".gz") ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  const text = await new Response(stream).text().catch(() => {
    throw new Error(`${file.name} could not be read: choose it again.`);
  });
  // The server would take empty text for a job that does not talk.
  if (text === "") throw new Error(`${file.name} is empty.`);
  return text;
}

/** @returns {Promise<PlacementRequest>} */
async function readRequest() {
  const file = source.value === "" ? inputs.traffic_text.files?.[0] : undefined;
  return {
    ...(file ? { traffic_text: await readTraffic(file) } : { pattern: [source.value, inputs.pattern.value.trim()].filter(Boolean).join(":") }),
    ranks: inputs.ranks.valueAsNumber || undefined,
    ranks_per_node: inputs.ranks_per_node.valueAsNumber || undefined,
    cpus_per_rank: inputs.cpus_per_rank.valueAsNumber || undefined,
    memory_per_rank: inputs.memory_per_rank.value.trim() || undefined,
  };
}

/**
 * @param {Problem} problem
 * @returns {void}
 */
function showProblem({ detail, errors, refusal }) {
  const [wrong] = errors ?? [];
  const input = Object.entries(inputs).find(([field]) => wrong?.pointer === `#/${field}`)?.[1];
  if (input) {
    input.ariaInvalid = "true";
    input.focus();
    update(problems, [notice("error", `${input.labels?.[0].textContent?.trim()}:`, wrong.detail)]);
  } else if (refusal) {
    update(problems, [notice("warning", refusal.never ? "Does not fit this cluster:" : "Does not fit now:", detail)]);
  } else {
    update(problems, [notice("error", "No placement from the server.", detail)]);
  }
}

/** @returns {Promise<void>} */
async function place() {
  // Unlike disabled, this leaves the focus on the button.
  if (button.ariaDisabled) return;
  button.ariaDisabled = result.ariaBusy = "true";
  update(problems, []);
  for (const input of Object.values(inputs)) input.ariaInvalid = null;
  try {
    result.replaceChildren(...describePlacement(await api.place(await readRequest()), nodes));
  } catch (error) {
    result.replaceChildren();
    if (error instanceof api.ApiError) showProblem(error.problem);
    else update(problems, [notice("error", "Not sent:", /** @type {Error} */ (error).message)]);
  } finally {
    button.ariaDisabled = result.ariaBusy = null;
  }
}

source.addEventListener("change", () => {
  inputs.pattern.value = "";
  followSource();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  place();
});
