// Calls the REST API. The session's cookie signs each call, so the page holds no token.

const PAGE_SIZE = 1000;
const READ_PATIENCE_MS = 30_000;
const NO_ANSWER = 0;
export const UNAUTHORIZED = 401;

/** Any failure of a call, as the server's problem or one made to look like it. */
export class ApiError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** @type {() => never} */
function unanswered() {
  throw new ApiError({ status: NO_ANSWER, detail: "The server does not answer: check that huddle server is running." });
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<Response>} A successful one.
 */
export async function call(path, request) {
  const response = await fetch(path, request).catch(unanswered);
  if (response.ok) return response;
  const { status } = response;
  throw new ApiError(await response.json().catch(() => ({ status, detail: `The server answered with status ${status}.` })));
}

/** @type {(path: string, request: RequestInit) => Promise<string>} */
const text = async (path, request) => (await call(path, request)).text().catch(unanswered);

/** @type {(method: string, path: string, body?: unknown) => Promise<any>} */
export async function send(method, path, body) {
  const answer = await text(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  return answer && JSON.parse(answer);
}

/** @type {Map<string, { fresh?: Promise<any>, isFinal?: boolean, text?: string, value?: any }>} */
const answers = new Map();

/**
 * Gets a path once, until it expires. An answer that has not changed is the same object as before.
 * @param {string} path
 * @returns {Promise<any>}
 */
export function read(path) {
  const kept = answers.get(path) ?? {};
  answers.set(path, kept);
  return (kept.fresh ??= text(path, { signal: AbortSignal.timeout(READ_PATIENCE_MS) }).then(
    (latest) => (latest === kept.text ? kept : Object.assign(kept, { text: latest, value: JSON.parse(latest) })).value,
    (error) => {
      kept.fresh = undefined;
      throw error;
    }));
}

/** @type {(path: string) => void} Spares a large answer that cannot change from being fetched again. */
export const keep = (path) => void Object.assign(answers.get(path) ?? {}, { isFinal: true });

/** @type {(prefixes: string[]) => void} */
export function expire(prefixes) {
  for (const [path, kept] of answers) if (!kept.isFinal && prefixes.some((prefix) => path.startsWith(prefix))) kept.fresh = undefined;
}

/** @type {() => void} */
export const forgetAnswers = () => answers.clear();

/** @type {(list: string, id: string) => string} */
export const pathOf = (list, id) => `/v1/${list}/${encodeURIComponent(id)}`;

/** @returns {Promise<NodeStatus[]>} */
export async function readNodes() {
  const all = [];
  let cursor = "";
  do {
    const page = await read(`/v1/nodes?limit=${PAGE_SIZE}&cursor=${encodeURIComponent(cursor)}`);
    all.push(...page.nodes);
    cursor = page.next;
  } while (cursor);
  return all;
}
