// What to say of a link.

import { bandwidth } from "../lib/format.js";

/** @import { Branch } from "./model.js" */

/** @type {(link: Link) => string} */
export function rate({ origin, bandwidth_mbps }) {
  if (origin === "assumed") return "unknown";
  return (origin === "lower_bound" ? "≥ " : "") + bandwidth(bandwidth_mbps);
}

/** @type {(link: Link) => string} */
export const source = ({ origin = "declared", stale }) => origin.replace("_", " ") + (stale ? ", stale" : "");

/**
 * The part of an uplink that is in use. Only nodes' traffic is measured, so for a switch this is a bound:
 * no more can cross than the nodes on either side exchange.
 * @type {(branch: Branch) => number}
 */
export function usedShare(branch) {
  let root = branch;
  while (root.parent) root = root.parent;
  const isNode = branch.nodes.length + branch.switches.length === 0;
  const traffic = isNode ? branch.load : Math.min(branch.load, root.load - branch.load);
  return Math.min(1, traffic / (branch.uplink?.bandwidth_mbps ?? Infinity));
}

/** Slower than this part of its siblings' median, a link stands out. */
const SLOW_SHARE = 0.5;

/** @type {(siblings: Branch[]) => { branch: Branch, usual: number }[]} */
export function slowAmong(siblings) {
  const known = siblings.filter(({ uplink }) => uplink?.origin !== "assumed" && uplink?.origin !== "lower_bound");
  const rates = known.map(({ uplink }) => uplink?.bandwidth_mbps ?? 0);
  const usual = rates.toSorted((a, b) => b - a)[Math.floor((rates.length - 1) / 2)];
  return known.filter((_, index) => rates[index] < usual * SLOW_SHARE).map((branch) => ({ branch, usual }));
}
