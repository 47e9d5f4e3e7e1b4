// The parts of the REST API that the dashboard reads. /openapi.json describes all of it.

interface Problem {
  status: number;
  detail: string;
  errors?: { pointer: string; detail: string }[];
  refusal?: { never: boolean };
}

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
  usage?: { busy_cpus: number; load: number };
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
  message: string;
}

interface Link {
  latency_us: number;
  bandwidth_mbps: number;
  origin?: "declared" | "measured" | "inferred" | "lower_bound" | "assumed";
  stale?: boolean;
}

interface Vertex {
  name: string;
  uplink?: Link & { to: string };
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

interface PlacementRequest {
  pattern?: string;
  traffic_text?: string;
  ranks?: number;
  ranks_per_node?: number;
  cpus_per_rank?: number;
  memory_per_rank?: string;
}

interface Placement {
  hosts: string[];
  cost: { time: number };
  baseline: { time: number };
  gain: number;
  no_gain: boolean;
  bottleneck?: { link: string; direction?: "up" | "down"; seconds: number };
  warnings?: string[];
  launch: string;
}
