// Signs in, and keeps the panels fresh.

import * as api from "./api.js";
import { find, notice, update } from "./dom.js";
import { refreshEvents } from "./events.js";
import { moment } from "./format.js";
import { showNetwork } from "./network-panel.js";
import { Network } from "./network.js";
import { showNodes } from "./nodes.js";
import { prepareForm } from "./place.js";
import { showSummary } from "./summary.js";

const POLL_PAUSE_MS = 2000;

const dashboard = find("dashboard", HTMLElement);
const signIn = find("sign-in", HTMLElement);
const signInProblem = find("sign-in-problem", HTMLElement);
const signOut = find("sign-out", HTMLButtonElement);
const tokenField = find("token", HTMLInputElement);
const connection = find("connection", HTMLElement);

/** @type {Date | undefined} */
let refreshedAt;
/** @type {{ figures: string, network: Network } | undefined} */
let drawn;
let isPolling = false;
let nextPoll = 0;

/**
 * A large map takes a moment, so it is drawn only when a figure that it shows has changed.
 * @param {Cluster} cluster
 * @returns {Network}
 */
function refreshNetwork(cluster) {
  const figures = JSON.stringify(cluster, (key, value) => (key === "load_mbps" || key === "measured_at" ? undefined : value));
  if (figures !== drawn?.figures) {
    drawn = { figures, network: new Network(cluster) };
    showNetwork(drawn.network);
  }
  return drawn.network;
}

/** @returns {Promise<void>} */
async function refresh() {
  const [nodes, cluster, discovery] = await Promise.all([api.nodes(), api.cluster(), api.discovery()]);
  await prepareForm(nodes);
  if (api.token() === null) return;
  signIn.hidden = true;
  dashboard.hidden = signOut.hidden = false;
  showSummary(nodes, refreshNetwork(cluster), discovery);
  showNodes(nodes);
  refreshEvents();
  refreshedAt = new Date();
}

/** @returns {Promise<void>} */
async function poll() {
  if (isPolling || api.token() === null) return;
  isPolling = true;
  clearTimeout(nextPoll);
  try {
    await refresh();
    update(connection, []);
  } catch (error) {
    if (!(error instanceof api.ApiError)) throw error;
    if (api.token() !== null) showOutage(error.message);
  } finally {
    isPolling = false;
    if (!document.hidden) nextPoll = setTimeout(poll, POLL_PAUSE_MS);
  }
}

/**
 * @param {string} cause
 * @returns {void}
 */
function showOutage(cause) {
  const age = refreshedAt ? ` What you see is from ${moment(refreshedAt)}.` : "";
  update(connection, [notice("warning", "The server is away; trying again.", cause + age)]);
}

/**
 * @param {string} [cause] Why the last token was refused.
 * @returns {void}
 */
function askForToken(cause) {
  dashboard.hidden = signOut.hidden = true;
  signIn.hidden = false;
  drawn = undefined;
  update(connection, []);
  update(signInProblem, cause ? [notice("error", "Not signed in:", cause)] : []);
  tokenField.focus();
}

/**
 * Takes a token from the address, which then no longer shows it.
 * @returns {void}
 */
function start() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked !== null) {
    history.replaceState(null, "", location.pathname);
    api.keepToken(linked);
  }
  if (api.token() === null) askForToken();
  else poll();
}

find("sign-in-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  api.keepToken(tokenField.value);
  tokenField.value = "";
  poll();
});
signOut.addEventListener("click", () => {
  api.dropToken();
  location.reload();
});
api.session.addEventListener("refused", (event) => askForToken(/** @type {CustomEvent<string>} */ (event).detail));
document.addEventListener("visibilitychange", poll);
window.addEventListener("hashchange", start);
start();
