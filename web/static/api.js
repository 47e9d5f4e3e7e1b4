// Calls the REST API with the token of this tab.

const TOKEN_KEY = "huddle.token";
const PAGE_SIZE = 1000;
const READ_PATIENCE_MS = 10_000;
const UNAUTHORIZED = 401;
const FORBIDDEN = 403;
const NO_ANSWER = 0;

/** Any failure of a call, as the server's problem or one made to look like it. */
export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** Emits "refused", a CustomEvent with the cause, when the token is turned down and dropped. */
export const session = new EventTarget();

/** @type {() => string | null} */
export const token = () => sessionStorage.getItem(TOKEN_KEY);

/** @type {(text: string) => void} */
export const keepToken = (text) => sessionStorage.setItem(TOKEN_KEY, text.trim());

/** @type {() => void} */
export const dropToken = () => sessionStorage.removeItem(TOKEN_KEY);

/**
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<any>}
 */
async function call(path, request) {
  const sent = token();
  // A real token passes unchanged; a stray character, which no header may hold, gets the server's own message.
  const headers = { Authorization: `Bearer ${encodeURIComponent(sent ?? "")}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, { ...request, headers });
    if (response.ok) return await response.json();
  } catch {
    throw new ApiError({ status: NO_ANSWER, detail: "It does not answer: check that huddle server is running." });
  }
  const { status } = response;
  /** @type {Problem} */
  const problem = await response.json().catch(() => ({ status, detail: `It answered with status ${status}.` }));
  if ((status === UNAUTHORIZED || status === FORBIDDEN) && sent === token()) {
    dropToken();
    session.dispatchEvent(new CustomEvent("refused", { detail: problem.detail }));
  }
  throw new ApiError(problem);
}

/** @type {(path: string) => Promise<any>} */
const get = (path) => call(path, { signal: AbortSignal.timeout(READ_PATIENCE_MS) });

/** @returns {Promise<NodeStatus[]>} */
export async function nodes() {
  const all = [];
  let cursor = "";
  do {
    const page = await get(`/v1/nodes?limit=${PAGE_SIZE}&cursor=${encodeURIComponent(cursor)}`);
    all.push(...page.nodes);
    cursor = page.next;
  } while (cursor);
  return all;
}

/** @type {() => Promise<Cluster>} */
export const cluster = () => get("/v1/cluster");

/** @type {() => Promise<Discovery>} */
export const discovery = () => get("/v1/discovery");

/** @type {(limit: number) => Promise<ClusterEvent[]>} */
export const events = async (limit) => (await get(`/v1/history/events?limit=${limit}`)).events;

/** @type {() => Promise<Pattern[]>} */
export const patterns = async () => (await get("/v1/patterns")).patterns;

/** @type {(request: PlacementRequest) => Promise<Placement>} */
export const place = (request) => call("/v1/placements", { method: "POST", body: JSON.stringify(request) });
