// The network as a tree that grows from left to right. Each view says what to show on its nodes.

import { element } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { meter } from "../lib/widgets.js";
import { rampStyle } from "../plot/paint.js";
import { rate, source, usedShare } from "./links.js";

/** @import { Child, Description } from "../lib/dom.js" */
/** @import { Branch, Network } from "./model.js" */

/**
 * @typedef {object} Face What a node shows.
 * @property {string} text
 * @property {number[]} shades Places on the ramp, from 0 to 1, that colour it from left to right.
 * @property {string} [look] A class, such as a state that needs attention.
 */

/**
 * @typedef {object} Options
 * @property {(node: Branch) => Face} face
 * @property {(branch: Branch) => boolean} [shows] Of switches.
 * @property {boolean} [withLoad]
 * @property {string} [bottleneck] Whose uplink to mark.
 */

/** With more, each node is a small square. */
const MOST_NAMED = 48;
const LEAST_LOAD_SHOWN = 0.005;

/** @type {(shades: number[]) => string} */
const stripes = (shades) =>
  `linear-gradient(90deg, ${shades.map((shade, index) => `${rampStyle(shade)} 0 ${(100 * (index + 1)) / shades.length}%`)})`;

/** @type {(node: Branch, options: Options, isNamed: boolean) => Description} */
function leaf(node, { face, bottleneck }, isNamed) {
  const { text, shades, look = "" } = face(node);
  const props = {
    href: linkTo("network", node.name), tabindex: -1, title: `${node.name}: ${text}`,
    class: `node ${look} ${node.name === bottleneck ? "bottleneck" : ""}`, style: shades.length > 0 ? `--fill: ${stripes(shades)}` : "",
  };
  return element("a", props, isNamed && [element("strong", {}, node.name), element("small", {}, text)]);
}

/** @type {(branch: Branch, options: Options) => Child} */
function wire(branch, { withLoad, bottleneck }) {
  const { uplink, name } = branch;
  if (!uplink) return undefined;
  const share = withLoad ? usedShare(branch) : 0;
  const remark = name === bottleneck ? "bottleneck" : share >= LEAST_LOAD_SHOWN && `load ≤ ${percent(share)}`;
  const look = `wire ${uplink.origin ?? "declared"} ${name === bottleneck ? "bottleneck" : ""}`;
  return element("span", { class: look, title: `Uplink of ${name}: ${source(uplink)}${remark ? `, ${remark}` : ""}` },
    element("span", {}, rate(uplink)), meter(share), element("small", {}, remark));
}

/** @type {(event: KeyboardEvent) => void} A thousand nodes are one stop of the tab key; the arrow keys move within. */
function moveFocus(event) {
  const stride = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!stride || event.altKey) return;
  event.preventDefault();
  const links = [.../** @type {Element} */ (event.currentTarget).querySelectorAll("a")];
  const at = links.indexOf(/** @type {HTMLAnchorElement} */ (event.target));
  const isLevel = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const onward = stride > 0 ? links.slice(at + 1) : links.slice(0, Math.max(at, 0)).reverse();
  onward.find((link) => isLevel || link.matches(".switch"))?.focus();
}

/** @type {(label: string, network: Network, options: Options) => Description} */
export function tree(label, network, options) {
  const isNamed = network.nodes.length <= MOST_NAMED;
  /** @type {(nodes: Branch[]) => Description} */
  const leaves = (nodes) => element("div", { class: "leaves" }, nodes.map((node) => leaf(node, options, isNamed)));
  /** @type {(branch: Branch) => Description} */
  const grow = (branch) =>
    element("div", { class: "branch" },
      wire(branch, options),
      element("a", { class: "switch", href: linkTo("network", branch.name), tabindex: -1, title: branch.name }, branch.name),
      element("div", { class: "fork" },
        branch.nodes.length > 0 && element("div", { class: "branch" }, leaves(branch.nodes)),
        branch.switches.filter(options.shows ?? Boolean).map(grow)));
  const props = {
    class: isNamed ? "tree named" : "tree dense", tabindex: 0, role: "group", onkeydown: moveFocus,
    "aria-label": `${label}. The arrow keys move between switches and nodes.`,
  };
  return element("div", props, network.root ? grow(network.root) : leaves(network.nodes));
}
