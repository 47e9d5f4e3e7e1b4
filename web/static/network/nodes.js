// What several views say of nodes.

import { percent } from "../lib/format.js";
import { sum } from "../lib/numbers.js";
import { code, empty, status, tag } from "../lib/widgets.js";
import { swatch } from "../plot/canvas.js";

/** @import { Child } from "../lib/dom.js" */

/** @type {(node: NodeStatus) => boolean} */
export const takesWork = ({ draining, state }) => !draining && (state === "alive" || state === "declared");

/** @type {(nodes: NodeStatus[]) => number} Those that a placement may use. */
export const freeCPUs = (nodes) => sum(nodes.filter(takesWork), (node) => node.free_cpus);

/** @type {(node: NodeStatus) => number | undefined} The last sample of a silent node says nothing of now. */
export const busyShare = ({ state, usage, cpus }) => (state === "alive" && usage ? Math.min(1, usage.busy_cpus / (cpus || 1)) : undefined);

/** @type {(node: NodeStatus) => string[]} */
export const labelsOf = ({ labels = {} }) => Object.entries(labels).map(([key, value]) => `${key}=${value}`);

/** @type {(node: NodeStatus) => Child} */
export const stateOf = ({ state, draining }) => [status(state), draining && tag("draining")];

/** @type {(what: string) => Child} */
export const shareKey = (what) => [what, " ", percent(0), swatch("ramp"), percent(1)];

export const noNodes = () =>
  empty("No nodes yet", "Copy the server’s ", code("join.token"), " to each machine, and there run ", code("huddle probe --join-file join.token"));
