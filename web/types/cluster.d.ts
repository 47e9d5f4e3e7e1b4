// What the dashboard reads of nodes, the network and placements. /openapi.json describes all of it.

interface NodeStatus {
  name: string;
  state: "alive" | "suspect" | "down" | "declared";
  draining: boolean;
  address?: string;
  switch?: string;
  cpus: number;
  free_cpus: number;
  memory: string;
  free_memory: string;
  gpus: number;
  free_gpus: number;
  labels?: Record<string, string>;
  usage?: { busy_cpus: number; traffic_mbps: number };
  last_seen?: string;
  warnings?: string[];
}

interface Discovery {
  mode: "full" | "latency-only" | "paused";
  joined: number;
  discovered: number;
  step?: string;
  sent_bytes: string;
  skipped_tests: number;
  contradictions: string[];
}

interface ClusterEvent {
  at: string;
  kind: string;
  subject: string;
  message: string;
}

interface Link {
  latency_us: number;
  bandwidth_mbps: number;
  origin?: "declared" | "measured" | "inferred" | "lower_bound" | "assumed";
  load_mbps?: number;
  measured_at?: string;
  stale?: boolean;
}

interface Vertex {
  name: string;
  uplink?: Link & { to: string };
  position?: Position;
  origin?: Link["origin"];
}

interface Position {
  coordinates_us: number[];
  height_us: number;
}

interface Ends {
  from: string;
  to: string;
}

interface Cluster {
  nodes: Vertex[] | null;
  switches?: Vertex[];
  links?: (Link & Ends)[];
  unreachable?: Ends[];
}

interface Pattern {
  name: string;
  example: string;
  summary: string;
}

interface Placement {
  hosts: string[];
  baseline_hosts: string[];
  per_rank: Resources;
  cost: { time: number };
  baseline: { time: number };
  gain: number;
  no_gain: boolean;
  bottleneck?: { link: string; direction?: "up" | "down"; seconds: number };
  warnings?: string[];
}

interface Resources {
  cpus: number;
  memory: string;
  gpus: number;
}

interface LaunchFormat {
  name: string;
  summary: string;
}

interface LaunchFile {
  name: string;
  text: string;
  command: string;
}

interface Series<Point> {
  step: string;
  points: Point[];
}

interface NodePoint {
  at: string;
  busy_cpus: number;
  used_memory: string;
  traffic_mbps: number;
}

interface LinkPoint {
  at: string;
  latency_us: number;
  bandwidth_mbps: number;
}
