// What an operator should look at now, the gravest first.

import { bandwidth, count, moment } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { rate, slowAmong } from "./links.js";

/** @import { Network } from "./model.js" */

/** @typedef {{ severity: "error" | "warning" | "info", title: string, detail: string, href: string }} Concern */

/** @type {(severity: Concern["severity"], title: string, detail: string, subject?: string) => Concern} */
const concern = (severity, title, detail, subject) => ({ severity, title, detail, href: linkTo("network", subject) });

/** @type {(node: NodeStatus) => Concern[]} */
function ofNode({ name, state, draining, last_seen, warnings = [] }) {
  const heard = last_seen ? `Last heard at ${moment(last_seen)}.` : "Not heard since the server started.";
  return [
    state === "down" && concern("error", `${name} is down`, `${heard} Check its probe, or forget it.`, name),
    state === "suspect" && concern("warning", `${name} is silent`, `${heard} It gets no new work.`, name),
    ...warnings.map((warning) => concern("warning", `${name} warns`, warning, name)),
    draining && concern("info", `${name} is draining`, "It gets no new work until it is resumed.", name),
  ].filter((found) => found !== false);
}

/** @type {(network: Network, events: ClusterEvent[]) => Concern[]} */
function ofLinks({ switches, named, unreachable }, events) {
  const latest = new Map(events.filter(({ kind }) => kind.startsWith("link_")).reverse().map((event) => [event.subject, event]));
  const fallen = new Map([...latest].filter(([subject, { kind }]) => kind === "link_degraded" && named.has(subject)));
  const slow = switches.flatMap((branch) => [...slowAmong(branch.nodes), ...slowAmong(branch.switches)]);
  const stale = [...named.values()].filter(({ uplink }) => uplink?.stale).length;
  return [
    ...unreachable.map(({ from, to }) => concern("error", `${from} cannot reach ${to}`, "Ranks that talk are not placed across them.", from)),
    ...[...fallen].map(([name, { at, message }]) => concern("warning", `The link of ${name} has slowed`, `At ${moment(at)}, ${message}.`, name)),
    ...slow.flatMap(({ branch: { name, uplink }, usual }) => (!uplink || fallen.has(name) ? [] :
      concern("warning", `The link of ${name} is slow`, `${rate(uplink)}, where its neighbours have ${bandwidth(usual)}.`, name))),
    ...(stale > 0 ? [concern("info", `${count(stale, "link")} not tested lately`, "Busy links, and nodes over their budget, are left out of tests.")] : []),
  ];
}

/** @type {(nodes: NodeStatus[], network: Network, discovery: Discovery, events: ClusterEvent[]) => Concern[]} */
export function concerns(nodes, network, { mode, contradictions }, events) {
  const order = ["error", "warning", "info"];
  return [
    ...nodes.flatMap(ofNode),
    ...ofLinks(network, events),
    ...contradictions.map((text) => concern("warning", "A declaration is contradicted", text)),
    ...(mode === "paused" ? [concern("info", "Probing is paused", "A link that slows down goes unnoticed.")] : []),
  ].sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
}
