// The latest events. They alone come from the database, so they load, and fail, by themselves.

import * as api from "./api.js";
import { element, find, update } from "./dom.js";
import { moment } from "./format.js";

const SHOWN_EVENTS = 30;

const list = find("events", HTMLElement);

/** @type {(text: string) => HTMLElement} */
const placeholder = (text) => element("li", { className: "empty" }, text);

/** @type {(event: ClusterEvent) => HTMLElement} */
const item = ({ at, message }) =>
  element("li", {}, element("span", {}, message), element("time", { dateTime: at, className: "hint" }, moment(new Date(at))));

/** @returns {Promise<void>} */
export async function refreshEvents() {
  const items = await api.events(SHOWN_EVENTS).then(
    (events) => events.map(item),
    (error) => [placeholder(`The server gave no events. ${error.message}`)],
  );
  update(list, items.length > 0 ? items : [placeholder("Nothing yet. Nodes that come and go, and links that slow down, show here.")]);
}
