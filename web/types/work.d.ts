// What the dashboard reads of jobs, transfers and simulations. /openapi.json describes all of it.

type JobState = "queued" | "running" | "succeeded" | "failed" | "cancelled";

interface Work {
  id: string;
  name?: string;
  owner: string;
  state: JobState;
  reason?: string;
  ended_at?: string;
}

interface Job extends Work {
  name: string;
  exit_code?: number;
  command?: string[];
  ranks: number;
  priority: number;
  time_limit?: string;
  cosched: string;
  exclusive?: boolean;
  submitted_at: string;
  promised_at?: string;
  started_at?: string;
  per_rank: Resources;
  hosts?: string[];
  placed?: { by: "pattern" | "traffic" | "learned" | "nothing"; gain: number };
}

interface JobTraffic {
  ranks: number;
  traffic: { src: number; dst: number; bytes: number; messages?: number }[];
}

interface Output {
  rank: number;
  stderr?: boolean;
  data?: string;
  dropped?: number;
}

interface Matrix {
  slice: string;
  nodes: { name: string; cpus: number }[];
  slots: { share: number; jobs: SlotJob[] }[];
  queued: number;
  running: number;
}

interface SlotJob {
  id: string;
  name?: string;
  guest?: boolean;
  cpus: Record<string, number[]>;
}

interface Transfer extends Work, TransferPlan {
  submitted_at: string;
  planned_at?: string;
  progress?: { files: number; files_done: number; bytes: number; bytes_done: number };
}

interface TransferPlan {
  algorithm: string;
  makespan: number;
  lower_bound: number;
  guarantee?: number;
  transfers?: Piece[];
}

interface Piece {
  src: string;
  dst: string;
  offset: number;
  bytes: number;
  start: number;
  end: number;
}

interface Simulation extends Work {
  progress: number;
  created_at: string;
  report?: SimulationReport;
}

interface SimulationReport {
  workload: string;
  platform: string;
  varied: string[] | null;
  notes?: string[];
  results: SimulationResult[];
}

interface SimulationResult {
  makespan: number;
  throughput: number;
  utilisation: number;
  mean_wait: number;
  max_wait: number;
  mean_response: number;
  mean_slowdown: number;
  mean_bounded_slowdown: number;
  cpu?: Record<"computing" | "spinning" | "switching" | "background", number>;
  jobs: { name: string; ranks: number; submit: number; start: number; wait: number; response: number; alone: number }[];
}
