// A placement: what it gains, where its ranks go beside the baseline's, and how to launch it.

import { read, send } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { describeError, download, menu, toast } from "../lib/forms.js";
import { count, duration, NOTHING, ranges } from "../lib/format.js";
import { remembered } from "../lib/numbers.js";
import { linkWith } from "../lib/route.js";
import { card, code, columns, hint, notice, row, tile, tiles } from "../lib/widgets.js";
import { tree } from "../network/tree.js";
import { legend, swatch } from "../plot/canvas.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Branch, Network } from "../network/model.js" */

const MOST_STRIPES = 8;
const DEFAULT_FORMAT = "openmpi";

/** @type {(placement: Placement) => Child} */
function verdict({ gain, no_gain, cost, baseline, bottleneck }) {
  let [figure, meaning] = [`${gain.toFixed(2)}×`, "predicted, in communication time"];
  if (no_gain) [figure, meaning] = ["None", "listed order does as well"];
  else if (gain === 0) [figure, meaning] = ["All local", "no traffic crosses the network"];
  const longest = Math.max(cost.time, baseline.time);
  const busy = bottleneck && `${bottleneck.direction ? `its link, ${bottleneck.direction}wards, is ` : ""}busy for ${duration(bottleneck.seconds)}`;
  return tiles(
    tile("Gain", element("span", { class: "accent" }, figure), meaning),
    tile("This order", duration(cost.time), "floor on communication time", cost.time / longest),
    tile("Listed order", duration(baseline.time), "filling the nodes as listed", baseline.time / longest),
    tile("Bottleneck", bottleneck?.link ?? NOTHING, busy ?? "no link is used"));
}

/** @type {(title: string, hosts: string[], network: Network, bottleneck?: string) => Child} */
function ranksOnTree(title, hosts, network, bottleneck) {
  const ranksOn = Map.groupBy(hosts.keys(), (rank) => hosts[rank]);
  /** @type {(branch: Branch) => boolean} */
  const shows = ({ nodes, switches }) => nodes.some(({ name }) => ranksOn.has(name)) || switches.some(shows);
  /** @type {import("../network/tree.js").Options["face"]} */
  const face = ({ name }) => {
    const ranks = ranksOn.get(name) ?? [];
    const shown = ranks.filter((_, index) => index % Math.ceil(ranks.length / MOST_STRIPES) === 0);
    return { text: ranges(ranks) || "unused", shades: shown.map((rank) => rank / (hosts.length - 1 || 1)), look: ranks.length > 0 ? "" : "unused" };
  };
  return card(title, hint(`${count(hosts.length, "rank")} on ${count(ranksOn.size, "node")}`),
    tree(title, network, { face, shows, bottleneck }), legend(["Rank 0", swatch("ramp"), String(hosts.length - 1)]));
}

/** @type {(placement: Placement) => Map<string, Promise<Child>>} By format. */
const launches = remembered(() => new Map());

/** @type {(file: LaunchFile) => Child} */
function offer({ name, text, command }) {
  const copy = () => navigator.clipboard.writeText(command).then(() => toast(notice("info", "Copied.")), (error) => toast(describeError(error)));
  return [
    element("pre", {}, code(command)),
    row(element("button", { class: "primary", onclick: () => download(name, text) }, `Download ${name}`), element("button", { onclick: copy }, "Copy command")),
  ];
}

/** @type {(placement: Placement, asked?: string) => Promise<Child>} */
async function launching(placement, asked) {
  /** @type {{ formats: LaunchFormat[] }} */
  const { formats } = await read("/v1/launch-formats");
  const { name: format, summary } = formats.find(({ name }) => name === (asked ?? DEFAULT_FORMAT)) ?? formats[0];
  const offers = launches(placement);
  if (!offers.has(format)) {
    const request = { hosts: placement.hosts, cpus_per_rank: placement.per_rank.cpus, format };
    offers.set(format, send("POST", "/v1/launch-files", request).then(offer, describeError));
  }
  /** @type {(event: { target: HTMLSelectElement }) => void} */
  const onchange = ({ target }) => location.replace(linkWith({ format: target.value }));
  const launchers = Object.fromEntries(formats.map(({ name }) => [name, name]));
  return card("Launch", [hint(summary), menu("Launcher", "format", launchers, { value: format, onchange })], await offers.get(format));
}

/** @type {(placement: Placement, network: Network, format?: string) => Promise<Child>} */
export async function describePlacement(placement, network, format) {
  const { hosts, baseline_hosts, bottleneck, warnings = [] } = placement;
  return [
    verdict(placement),
    warnings.map((warning) => notice("warning", "Warning:", warning)),
    columns("halves", ranksOnTree("This order", hosts, network, bottleneck?.link), ranksOnTree("Listed order", baseline_hosts, network)),
    await launching(placement, format),
  ];
}
