// A placement: what it gains, where its ranks go, and how to launch it.

import { bar, element, hint, notice } from "./dom.js";
import { count, duration, ranges } from "./format.js";

/** The file that the server's launch command names. */
const HOSTS_FILE = "huddle-hosts.txt";
const CONFIRMATION_MS = 2000;

let hostsURL = "";

/**
 * @param {Placement} placement
 * @returns {HTMLElement}
 */
function verdict({ gain, no_gain, cost, baseline }) {
  let [figure, meaning] = [`${gain.toFixed(2)}×`, "gain in communication time"];
  if (no_gain) [figure, meaning] = ["No gain", "listed order does as well"];
  else if (gain === 0) [figure, meaning] = ["All local", "no traffic crosses the network"];
  const longest = Math.max(cost.time, baseline.time);
  /** @type {(title: string, seconds: number, className: string) => HTMLElement} */
  const row = (title, seconds, className) =>
    element("div", { className }, element("span", {}, title), bar(seconds, longest), element("span", { className: "number" }, duration(seconds)));
  return element("div", { className: "verdict" },
    element("div", {}, element("p", { id: "gain", className: "figure" }, figure), hint(meaning)),
    element("div", { className: "costs" },
      hint("Floor on communication time"), row("This order", cost.time, "chosen"), row("Listed order", baseline.time, "baseline")));
}

/**
 * @param {NonNullable<Placement["bottleneck"]>} bottleneck
 * @returns {HTMLElement}
 */
function describeBottleneck({ link, direction, seconds }) {
  const where = direction ? `the link of ${link}, ${direction}wards,` : link;
  return element("p", { id: "bottleneck" }, element("strong", {}, "Bottleneck: "), `${where} is busy for ${duration(seconds)}.`);
}

/**
 * @param {string[]} hosts
 * @param {NodeStatus[]} nodes
 * @returns {HTMLElement[]}
 */
function ranksByRack(hosts, nodes) {
  const rackOf = new Map(nodes.map((node) => [node.name, node.switch]));
  const ranksOn = Map.groupBy(hosts.keys(), (rank) => hosts[rank]);
  const racks = [...Map.groupBy(ranksOn, ([host]) => rackOf.get(host))].map(([rack, members]) =>
    element("div", {},
      element("dt", {}, rack ?? "no rack"),
      element("dd", {}, ...members.map(([host, ranks]) => element("span", { className: "chip" }, element("strong", {}, host), " ", ranges(ranks))))));
  return [
    element("h3", {}, `${count(hosts.length, "rank")} on ${count(ranksOn.size, "node")}`),
    element("dl", { id: "ranks-by-rack", className: "scroller", tabIndex: 0 }, ...racks),
  ];
}

/**
 * @param {Placement} placement
 * @returns {HTMLElement[]}
 */
function launching({ hosts, launch }) {
  const command = element("code", { id: "launch" }, launch);
  const label = "Copy command";
  const copy = element("button", { id: "copy", type: "button" }, label);
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(launch);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(command);
      copy.textContent = "Selected: copy it yourself";
    }
    setTimeout(() => (copy.textContent = label), CONFIRMATION_MS);
  });
  URL.revokeObjectURL(hostsURL);
  hostsURL = URL.createObjectURL(new Blob([hosts.join("\n"), "\n"], { type: "text/plain" }));
  const download = element("a", { id: "download", className: "button", href: hostsURL, download: HOSTS_FILE }, `Download ${HOSTS_FILE}`);
  return [element("h3", {}, "Launch"), element("pre", {}, command), element("div", { className: "buttons" }, download, copy)];
}

/**
 * @param {Placement} placement
 * @param {NodeStatus[]} nodes
 * @returns {HTMLElement[]}
 */
export function describePlacement(placement, nodes) {
  const { bottleneck, warnings = [], hosts } = placement;
  return [
    verdict(placement),
    ...(bottleneck ? [describeBottleneck(bottleneck)] : []),
    ...warnings.map((warning) => notice("warning", "Warning:", warning)),
    ...ranksByRack(hosts, nodes),
    ...launching(placement),
  ];
}
