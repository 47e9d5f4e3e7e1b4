// The figures at the top of the page, and where measurements contradict declarations.

import { element, find, update } from "./dom.js";
import { bandwidth, count, size, whole } from "./format.js";

/** @import { Network } from "./network.js" */

/** @type {(title: string, figure: string, remark: string) => HTMLElement} */
const tile = (title, figure, remark) =>
  element("div", { className: "card" },
    element("dt", {}, title), element("dd", { className: "figure" }, figure), element("dd", { className: "hint" }, remark));

/**
 * @param {NodeStatus[]} nodes
 * @returns {HTMLElement}
 */
function nodesTile(nodes) {
  const states = ["alive", "suspect", "down", "declared"].flatMap((state) => {
    const amount = nodes.filter((node) => node.state === state).length;
    return amount > 0 ? `${whole(amount)} ${state}` : [];
  });
  const warned = nodes.filter((node) => node.warnings?.length).length;
  if (warned > 0) states.push(`${whole(warned)} with a warning`);
  return tile("Nodes", whole(nodes.length), states.join(", ") || "none has joined");
}

/**
 * The CPUs that a placement may use.
 * @param {NodeStatus[]} nodes
 * @returns {number}
 */
export function freeCPUs(nodes) {
  const usable = nodes.filter((node) => !node.draining && (node.state === "alive" || node.state === "declared"));
  return usable.reduce((sum, node) => sum + node.free_cpus, 0);
}

/**
 * @param {Network} network
 * @returns {HTMLElement}
 */
function racksTile({ racks, names }) {
  if (racks.length === 0) return tile("Racks", "–", names.length > 0 ? "no tree: the network is pairs" : "none found yet");
  const known = racks.flatMap(({ uplink }) => (uplink && uplink.origin !== "assumed" ? uplink.bandwidth_mbps : []));
  const slowest = known.reduce((a, b) => Math.min(a, b), Infinity);
  return tile("Racks", whole(racks.length), known.length > 0 ? `slowest rack uplink ${bandwidth(slowest)}` : "no shared uplink known");
}

/**
 * @param {Discovery} discovery
 * @returns {HTMLElement}
 */
function discoveryTile({ mode, joined, discovered, step, sent_bytes, skipped_tests }) {
  const progress = `${whole(discovered)} of ${count(joined, "node")}`;
  if (mode === "paused") return tile("Discovery", "Paused", `${progress} discovered`);
  if (joined === 0) return tile("Discovery", "Waiting", "no probe is connected");
  const remarks = [
    step || `${size(sent_bytes)} sent in tests`,
    mode === "latency-only" && "latency only",
    skipped_tests > 0 && `${count(skipped_tests, "test")} over budget`,
  ];
  return tile("Discovery", discovered < joined ? progress : "Complete", remarks.filter(Boolean).join(", "));
}

/**
 * @param {NodeStatus[]} nodes
 * @param {Network} network
 * @param {Discovery} discovery
 * @returns {void}
 */
export function showSummary(nodes, network, discovery) {
  const cpus = nodes.reduce((sum, node) => sum + node.cpus, 0);
  const cpusTile = tile("Free CPUs", whole(freeCPUs(nodes)), `of ${whole(cpus)} in all`);
  update(find("summary", HTMLElement), [nodesTile(nodes), cpusTile, racksTile(network), discoveryTile(discovery)]);

  find("contradictions", HTMLElement).hidden = discovery.contradictions.length === 0;
  update(find("contradiction-list", HTMLElement), discovery.contradictions.map((text) => element("li", {}, text)));
}
