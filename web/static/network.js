// A cluster file, indexed to give the path between any two nodes.

/**
 * @typedef {object} Rack The nodes that hang off one switch.
 * @property {string} name
 * @property {number} first The number of its first node.
 * @property {number} size
 * @property {Link} [uplink]
 */

/**
 * @typedef {object} Path
 * @property {"known" | "unknown" | "unreachable" | "self"} kind
 * @property {Link} [link] Its figures, if any are known or assumed.
 * @property {string} [narrowest] The node or switch whose uplink limits it.
 */

/** @typedef {Vertex & { parent?: Branch, depth: number }} Branch */

/** @type {Path} */
const SELF = { kind: "self" };
/** @type {Path} */
const UNLISTED = { kind: "unknown" };
/** @type {Path} */
const UNREACHABLE = { kind: "unreachable" };

/** @type {(link: Link) => boolean} */
const isAssumed = (link) => link.origin === "assumed";

/**
 * @param {Branch} from
 * @param {Branch} to
 * @returns {Path}
 */
function treePath(from, to) {
  /** @type {Link} */
  const link = { bandwidth_mbps: Infinity, latency_us: 0, origin: undefined, stale: false };
  let narrowest = "";
  let assumed = false;
  while (from !== to) {
    const lower = from.depth >= to.depth ? from : to;
    const { uplink, parent } = lower;
    if (!uplink || !parent) return UNLISTED;
    link.latency_us += uplink.latency_us;
    link.stale ||= uplink.stale;
    assumed ||= isAssumed(uplink);
    if (uplink.bandwidth_mbps < link.bandwidth_mbps) {
      link.bandwidth_mbps = uplink.bandwidth_mbps;
      link.origin = uplink.origin;
      narrowest = lower.name;
    }
    if (lower === from) from = parent;
    else to = parent;
  }
  return { kind: assumed ? "unknown" : "known", link, narrowest };
}

/** Nodes are numbered so that those below any one switch are consecutive. */
export class Network {
  /** @type {Rack[]} Empty where the network is pairs. */
  racks = [];
  /** @type {Branch[]} */
  #leaves = [];
  /** @type {Map<number, Path>} The pairs that the file lists. */
  #listed = new Map();

  /** @param {Cluster} cluster */
  constructor({ nodes, switches = [], links = [], unreachable = [] }) {
    this.#layOut(switches, nodes ?? []);
    this.names = (this.racks.length > 0 ? this.#leaves : (nodes ?? [])).map(({ name }) => name);
    const numbers = new Map(this.names.map((name, number) => [name, number]));
    /** @type {(from: string, to: string, path: Path) => unknown} */
    const list = (from, to, path) => this.#listed.set(this.#key(numbers.get(from) ?? NaN, numbers.get(to) ?? NaN), path);
    // A pair given one way holds both ways, unless the other way is given too.
    for (const link of links) list(link.to, link.from, { kind: isAssumed(link) ? "unknown" : "known", link });
    for (const link of links) list(link.from, link.to, { kind: isAssumed(link) ? "unknown" : "known", link });
    for (const { from, to } of unreachable) {
      list(from, to, UNREACHABLE);
      list(to, from, UNREACHABLE);
    }
  }

  /**
   * @param {Vertex[]} switches
   * @param {Vertex[]} nodes
   * @returns {void}
   */
  #layOut(switches, nodes) {
    const switchesBelow = Map.groupBy(switches, ({ uplink }) => uplink?.to);
    const nodesBelow = Map.groupBy(nodes, ({ uplink }) => uplink?.to);
    /** @type {(vertex: Vertex, parent?: Branch) => Branch} */
    const hang = ({ name, uplink }, parent) => ({ name, uplink, parent, depth: parent ? parent.depth + 1 : 0 });
    /** @type {(branch: Branch) => void} */
    const visit = (branch) => {
      const { name, uplink } = branch;
      const members = nodesBelow.get(name) ?? [];
      if (members.length > 0) this.racks.push({ name, uplink, first: this.#leaves.length, size: members.length });
      for (const node of members) this.#leaves.push(hang(node, branch));
      for (const below of switchesBelow.get(name) ?? []) visit(hang(below, branch));
    };
    for (const root of switchesBelow.get(undefined) ?? []) visit(hang(root));
  }

  /**
   * @param {number} from
   * @param {number} to
   * @returns {number}
   */
  #key(from, to) {
    return from * this.names.length + to;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @returns {Path}
   */
  path(from, to) {
    if (from === to) return SELF;
    const listed = this.#listed.get(this.#key(from, to));
    return listed ?? (this.racks.length > 0 ? treePath(this.#leaves[from], this.#leaves[to]) : UNLISTED);
  }
}
