// Says when the view is out of date, from the tab's one event stream.

import { expire } from "./api.js";

/** No event tells of load, or of why a job waits. */
const POLL_MS = 5000;
const EVERYTHING = ["/v1/"];
const CLUSTER = ["/v1/nodes", "/v1/cluster", "/v1/discovery", "/v1/history"];
/** @type {Record<string, string[] | undefined>} */
const CHANGED = { jobs: ["/v1/jobs", "/v1/matrix"] };

/** Emits "outdated". */
export const live = new EventTarget();

/** @type {EventSource | undefined} */
let stream;
let timer = 0;

/** @type {(paths?: string[]) => void} Has the view drawn again, with fresh answers for these paths. */
export function outdate(paths = EVERYTHING) {
  expire(paths);
  live.dispatchEvent(new Event("outdated"));
}

/** @type {() => boolean} */
export const isLive = () => stream?.readyState === EventSource.OPEN;

/** @returns {void} */
function openStream() {
  stream = new EventSource("/v1/events");
  stream.onopen = stream.onerror = () => outdate();
  stream.onmessage = () => outdate(CLUSTER);
  stream.addEventListener("changed", ({ data }) => {
    const { what } = JSON.parse(data);
    outdate(CHANGED[what] ?? [`/v1/${what}`]);
  });
}

/**
 * Starts or stops. A hidden tab stops, since a browser has only six connections to a server for all its tabs.
 * @param {boolean} isWanted
 * @returns {void}
 */
export function follow(isWanted) {
  stream?.close();
  clearInterval(timer);
  if (!isWanted) return;
  openStream();
  // A stream retries by itself after a broken connection, but not after an error status.
  timer = setInterval(() => (stream?.readyState === EventSource.CLOSED ? openStream() : outdate()), POLL_MS);
}
