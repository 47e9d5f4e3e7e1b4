// Signs in, and keeps the view that the address names drawn and fresh.

import { ApiError, forgetAnswers, UNAUTHORIZED } from "./lib/api.js";
import { element, find, update } from "./lib/dom.js";
import { describeError, field, form } from "./lib/forms.js";
import { moment } from "./lib/format.js";
import { follow, live } from "./lib/live.js";
import { currentRoute } from "./lib/route.js";
import { caller, forgetCaller, signIn } from "./lib/session.js";
import { card, code, empty, hint, notice, pick } from "./lib/widgets.js";
import { drawShell, VIEWS } from "./shell.js";

/** @import { Child } from "./lib/dom.js" */

const LEAST_PAUSE_MS = 200;
/** A refresh is followed by so many times its own length of rest, so that a large cluster leaves the tab idle. */
const REST_FACTOR = 3;

const main = find("view");
/** The view and id that are drawn, and when. */
let shown = { page: "", at: 0 };
let latestTurn = 0;
let isRefreshing = false;
let isOutdated = false;

/** @type {(page: string, content: Child) => void} */
function show(page, content) {
  update(main, element("div", { key: page, class: "stack" }, content));
  if (page !== shown.page && shown.page) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shown = { page, at: Date.now() };
  main.ariaBusy = null;
  update(find("outage"), []);
}

/** @type {(refusal?: unknown) => void} */
function askForToken(refusal) {
  forgetCaller();
  follow(false);
  drawShell(pick(VIEWS, undefined));
  show("sign-in", element("div", { class: "sign-in" }, card("Sign in", false,
    refusal !== undefined && describeError(refusal),
    form("Sign in", "", ({ token = "" }) => signIn(token).then(enter), field("Token", "token", { type: "password", required: true, wide: true })),
    hint("Paste a token from ", code("huddle tokens create"), ", or the text of ", code("admin.token"), " in the server’s data directory. ",
      code("huddle demo"), " prints a link that signs you in."))));
  main.querySelector("input")?.focus();
}

/** @returns {Promise<void>} */
async function draw() {
  if (!caller) return;
  const turn = ++latestTurn;
  const route = currentRoute();
  const view = pick(VIEWS, route.view);
  const page = `${view}/${view === "api" ? "" : route.id}`;
  drawShell(view);
  try {
    const content = await (await VIEWS[view].load()).render(route);
    if (turn === latestTurn && caller) show(page, content);
  } catch (error) {
    if (turn !== latestTurn || !caller) return;
    const { message } = /** @type {Error} */ (error);
    if (!(error instanceof ApiError)) reportError(error);
    else if (error.problem.status === UNAUTHORIZED) return askForToken();
    if (page !== shown.page) return show(`${page}/failed`, empty("This cannot be shown", message));
    main.ariaBusy = null;
    update(find("outage"), notice("warning", `What you see is from ${moment(shown.at)}; trying again.`, message));
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  isOutdated = true;
  if (isRefreshing) return;
  for (isRefreshing = true; isOutdated;) {
    isOutdated = false;
    const started = performance.now();
    await draw();
    await new Promise((resolve) => setTimeout(resolve, Math.max(LEAST_PAUSE_MS, REST_FACTOR * (performance.now() - started))));
  }
  isRefreshing = false;
}

/** @returns {Promise<void>} */
async function enter() {
  forgetAnswers();
  await draw();
  follow(Boolean(caller) && !document.hidden);
}

/** @returns {Promise<void>} */
async function navigate() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token") ?? undefined;
  if (linked !== undefined) history.replaceState(null, "", location.pathname);
  main.ariaBusy = "true";
  if (caller && linked === undefined) {
    if (!shown.page.startsWith(`${currentRoute().view}/`)) forgetAnswers();
    return draw();
  }
  await signIn(linked).then(enter, (error) => askForToken(linked === undefined && error.problem?.status === UNAUTHORIZED ? undefined : error));
}

live.addEventListener("outdated", refresh);
document.addEventListener("visibilitychange", () => follow(Boolean(caller) && !document.hidden));
window.addEventListener("hashchange", navigate);
navigate();
