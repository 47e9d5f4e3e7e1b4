// A job's output, followed for as long as its page is in sight.

import { call, pathOf } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { size, whole } from "../lib/format.js";
import { outdate } from "../lib/live.js";
import { currentRoute } from "../lib/route.js";
import { card, empty, hint, scroller } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */

/** @typedef {{ number: number, rank: number, text: string, isError?: boolean }} Line */

const MOST_LINES = 1000;
const LONGEST_LINE = 4096;
const LAUNCHER = -1;
// eslint-disable-next-line no-control-regex
const TERMINAL_ESCAPES = /\x1b\[[\d;?]*[A-Za-z]/g;

class Tail {
  /** @type {Line[]} */
  lines = [];
  seen = 0;
  isBroken = false;
  stop = new AbortController();
  /** @type {Map<string, { decoder: TextDecoder, open?: Line }>} Each rank's two streams may break off within a line. */
  #streams = new Map();

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.#follow().catch(() => (this.isBroken = true));
  }

  async #follow() {
    const { body } = await call(`${pathOf("jobs", this.id)}/logs?format=json&follow=true`, { signal: this.stop.signal });
    let rest = "";
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      const records = (rest + chunk).split("\n");
      rest = records.pop() ?? "";
      for (const record of records.filter(Boolean)) this.#take(JSON.parse(record));
      this.lines = this.lines.slice(-MOST_LINES);
      outdate([]);
    }
  }

  /** @param {Output} output */
  #take({ rank, stderr, data, dropped }) {
    if (dropped) this.#add(LAUNCHER, true).text = `… about ${size(dropped)} were over the cap, and are gone`;
    if (!data) return;
    const stream = this.#streams.get(`${rank} ${stderr}`) ?? { decoder: new TextDecoder(), open: undefined };
    this.#streams.set(`${rank} ${stderr}`, stream);
    const text = stream.decoder.decode(Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)), { stream: true });
    for (const part of text.replace(TERMINAL_ESCAPES, "").split(/(?<=\n)/)) {
      const line = stream.open ?? this.#add(rank, stderr);
      // As on a terminal, a progress bar overwrites itself.
      line.text = (line.text + part).replace(/\r?\n$/, "").replace(/^.*\r(?=.)/s, "").slice(0, LONGEST_LINE);
      stream.open = part.endsWith("\n") ? undefined : line;
    }
  }

  /** @type {(rank: number, isError?: boolean) => Line} */
  #add(rank, isError) {
    const line = { number: this.seen++, rank, text: "", isError };
    this.lines.push(line);
    return line;
  }
}

/** @type {Tail | undefined} */
let tail;

/** @returns {void} */
function stopUnseen() {
  if (!document.hidden && currentRoute().id === tail?.id) return;
  tail?.stop.abort();
  tail = undefined;
}

window.addEventListener("hashchange", stopUnseen);
document.addEventListener("visibilitychange", stopUnseen);

/** @type {(job: Job) => Child} */
export function outputOf({ id, state, started_at }) {
  if (started_at && (tail?.id !== id || tail.isBroken)) {
    tail = new Tail(id);
    stopUnseen();
  }
  const { lines = [], seen = 0 } = tail?.id === id ? tail : {};
  if (lines.length === 0) return card("Output", false, empty("No output", state === "queued" ? "It shows here once the job starts." : "The job has printed nothing."));
  const shown = lines.map(({ number, rank, text, isError }) =>
    element("div", { key: number, class: isError && "stderr", "data-rank": rank === LAUNCHER ? "" : rank }, text));
  const everything = element("a", { href: `${pathOf("jobs", id)}/logs`, download: `${id}.log` }, "Download");
  return card("Output", [seen > lines.length && hint(`The last ${whole(lines.length)} lines`), everything],
    element("div", { class: "output" }, scroller("Output", element("code", {}, shown))));
}
