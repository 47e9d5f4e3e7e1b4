// The tree with its speeds and load, and the heat map of paths.

import { read, send } from "../lib/api.js";
import { action } from "../lib/forms.js";
import { bytesOf, count, percent, size, whole } from "../lib/format.js";
import { isAdmin } from "../lib/session.js";
import { card, choice, columns, heading, hint, pick } from "../lib/widgets.js";
import { rate, slowAmong, usedShare } from "../network/links.js";
import { MAPS } from "../network/map.js";
import { readNetwork } from "../network/model.js";
import { noNodes, shareKey } from "../network/nodes.js";
import { tree } from "../network/tree.js";
import { legend, swatch } from "../plot/canvas.js";
import { historyPage } from "./history.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Network } from "../network/model.js" */

const WIRES = { measured: "measured", inferred: "inferred", lower_bound: "at least", declared: "declared", assumed: "unknown" };

/** @type {(discovery: Discovery) => string} */
function progress({ mode, joined, discovered, step, sent_bytes, skipped_tests }) {
  if (joined === 0) return "No probe is connected, so nothing is being measured";
  return [
    `${whole(discovered)} of ${count(joined, "node")} discovered`,
    step || `${size(bytesOf(sent_bytes))} sent in tests`,
    mode !== "full" && `probing is ${mode}`,
    skipped_tests > 0 && `${count(skipped_tests, "test")} over budget`,
  ].filter(Boolean).join(" · ");
}

/** @type {(discovery: Discovery) => Child} */
const controls = ({ mode }) => [
  action(mode === "paused" ? "Resume probing" : "Pause probing", () => send("PUT", "/v1/discovery", { mode: mode === "paused" ? "full" : "paused" })),
  action("Measure again", () => send("POST", "/v1/discovery/restart"), "Test every link afresh? The tests load the network while they run."),
];

/** @type {(network: Network) => Child} */
function speeds(network) {
  if (!network.root) return card("Nodes", hint("No tree fits, so the network is kept as pairs"), tree("Nodes", network, { face: () => ({ text: "", shades: [] }) }));
  const slow = new Set(network.racks.flatMap(({ nodes }) => slowAmong(nodes)).map(({ branch }) => branch));
  /** @type {import("../network/tree.js").Options["face"]} */
  const face = (node) => ({
    text: node.uplink ? rate(node.uplink) + (usedShare(node) >= 0.01 ? `, ${percent(usedShare(node))}` : "") : "",
    shades: node.isProbed ? [usedShare(node)] : [], look: slow.has(node) ? "slow" : undefined,
  });
  const origins = new Set(network.switches.map(({ uplink }) => uplink && (uplink.origin ?? "declared")));
  const wires = Object.entries(WIRES).map(([origin, meaning]) => origins.has(/** @type {Link["origin"]} */ (origin)) && [swatch(`wire ${origin}`), meaning]);
  return card("Tree", hint("Open a node or switch for its history"),
    tree("The network", network, { face, withLoad: true }),
    legend(network.nodes.some(({ isProbed }) => isProbed) && shareKey("Link in use"), slow.size > 0 && [swatch("slow"), "slow link"], ...wires));
}

/** @type {View} */
export async function render({ id, query }) {
  if (id) return historyPage(id, query.since);
  const [network, discovery] = await Promise.all([readNetwork(), read("/v1/discovery")]);
  const metric = pick(MAPS, query.metric);
  return [
    heading("Network", progress(discovery), isAdmin() && discovery.joined > 0 && controls(discovery)),
    network.nodes.length === 0 ? noNodes() : columns("halves",
      speeds(network),
      card("From row to column", choice("metric", metric, { bandwidth: "Bandwidth", latency: "Latency" }), MAPS[metric](network))),
  ];
}
