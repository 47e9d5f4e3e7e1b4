// A cluster file, indexed to give its tree and the path between any two nodes.

import { read } from "../lib/api.js";
import { byName } from "../lib/format.js";
import { remembered } from "../lib/numbers.js";

/**
 * @typedef {object} Branch A node or a switch.
 * @property {string} name
 * @property {Link} [uplink]
 * @property {Position} [position]
 * @property {boolean} isProbed Without a probe, its load is unknown.
 * @property {Branch} [parent]
 * @property {number} depth
 * @property {Branch[]} switches Those right below it.
 * @property {Branch[]} nodes Likewise.
 * @property {number} load The traffic of the node, or of all nodes below the switch.
 */

/** @typedef {Link & { narrowest?: string, isUnreachable?: boolean }} Path narrowest is whose uplink limits it. */

/** @type {Path} */
const UNKNOWN = { bandwidth_mbps: 0, latency_us: 0, origin: "assumed" };
/** @type {Path} */
const UNREACHABLE = { bandwidth_mbps: 0, latency_us: Infinity, isUnreachable: true };

/** @type {(from: Branch, to: Branch) => Path} */
function treePath(from, to) {
  /** @type {Path} */
  const path = { bandwidth_mbps: Infinity, latency_us: 0, origin: undefined, stale: false, narrowest: "" };
  while (from !== to) {
    const lower = from.depth >= to.depth ? from : to;
    const { uplink, parent } = lower;
    if (!uplink || !parent || uplink.origin === "assumed") return UNKNOWN;
    path.latency_us += uplink.latency_us;
    path.stale ||= uplink.stale;
    if (uplink.bandwidth_mbps < path.bandwidth_mbps) {
      path.bandwidth_mbps = uplink.bandwidth_mbps;
      path.origin = uplink.origin;
      path.narrowest = lower.name;
    }
    if (lower === from) from = parent;
    else to = parent;
  }
  return path;
}

/** @type {(links: Link[]) => Link[]} Each step down in bandwidth, with the longest latency that it holds for. */
function bandwidthSteps(links) {
  let slowest = Infinity;
  const known = links.filter(({ origin }) => origin !== "assumed").sort((a, b) => a.latency_us - b.latency_us);
  return known.map((link) => ({ ...link, bandwidth_mbps: (slowest = Math.min(slowest, link.bandwidth_mbps)) }))
    .filter((step, index, steps) => steps[index + 1]?.bandwidth_mbps !== step.bandwidth_mbps);
}

/** Nodes are numbered so that those below any one switch are consecutive. */
export class Network {
  /** @type {Branch[]} By number. */
  nodes = [];
  /** @type {Branch[]} */
  switches = [];
  /** @type {Map<string, Branch>} */
  named = new Map();
  /** @type {Map<number, Path>} The pairs that the file lists, by from × nodes + to. */
  listed = new Map();
  /** @type {Link[]} */
  #steps;

  /** @param {Cluster} cluster */
  constructor({ nodes, switches = [], links = [], unreachable = [] }) {
    /** @type {(vertices: Vertex[]) => Map<string | undefined, Vertex[]>} */
    const byParent = (vertices) => Map.groupBy(vertices.toSorted((a, b) => byName(a.name, b.name)), ({ uplink }) => uplink?.to);
    const [switchesBelow, nodesBelow] = [byParent(switches), byParent(nodes ?? [])];
    /** @type {(list: Branch[], vertex: Vertex, parent?: Branch) => Branch} */
    const hang = (list, { name, uplink, position, origin }, parent) => {
      /** @type {Branch} */
      const branch = {
        name, uplink, position, parent, isProbed: origin === "measured",
        depth: parent ? parent.depth + 1 : 0, nodes: [], switches: [], load: uplink?.load_mbps ?? 0,
      };
      list.push(branch);
      this.named.set(name, branch);
      branch.nodes = (nodesBelow.get(name) ?? []).map((below) => hang(this.nodes, below, branch));
      branch.switches = (switchesBelow.get(name) ?? []).map((below) => hang(this.switches, below, branch));
      for (const below of [...branch.nodes, ...branch.switches]) branch.load += below.load;
      return branch;
    };
    for (const root of switchesBelow.get(undefined) ?? []) hang(this.switches, root);
    for (const loose of nodesBelow.get(undefined) ?? []) hang(this.nodes, loose);
    /** @type {Branch | undefined} There is none where the network is pairs. */
    this.root = this.switches[0];
    this.racks = this.switches.filter((branch) => branch.nodes.length > 0);
    this.unreachable = unreachable;
    this.#steps = bandwidthSteps(links);

    const numbers = new Map(this.nodes.map(({ name }, number) => [name, number]));
    /** @type {(from: string, to: string, path: Path) => unknown} */
    const list = (from, to, path) => this.listed.set((numbers.get(from) ?? 0) * numbers.size + (numbers.get(to) ?? 0), path);
    // A pair given one way holds both ways, unless the other way is given too.
    for (const link of links) list(link.to, link.from, link);
    for (const link of links) list(link.from, link.to, link);
    for (const { from, to } of unreachable) {
      list(from, to, UNREACHABLE);
      list(to, from, UNREACHABLE);
    }
  }

  /** @type {(from: number, to: number) => Path} Between two different nodes. */
  path(from, to) {
    const [sender, receiver] = [this.nodes[from], this.nodes[to]];
    return this.listed.get(from * this.nodes.length + to) ?? (this.root ? treePath(sender, receiver) : this.#modelled(sender, receiver));
  }

  /** @type {(from: Branch, to: Branch) => Path} As placement estimates it: no faster than any known pair that is as near. */
  #modelled({ position: from }, { position: to }) {
    if (!from || !to) return UNKNOWN;
    const latency_us = Math.hypot(...from.coordinates_us.map((at, axis) => at - to.coordinates_us[axis])) + from.height_us + to.height_us;
    const step = this.#steps.find((known) => known.latency_us >= latency_us) ?? this.#steps.at(-1);
    return { latency_us, bandwidth_mbps: step?.bandwidth_mbps ?? 0, origin: "inferred" };
  }
}

const networkOf = remembered((/** @type {Cluster} */ cluster) => new Network(cluster));

/** @type {() => Promise<Network>} */
export const readNetwork = () => read("/v1/cluster").then(networkOf);
