package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// SimulationRequest is a study: a workload, a platform, and the settings to compare.
// The workload is Workload, or History, or any mix of Trace and Pattern.
// Every combination of the lists from Queue to Buffers is run.
type SimulationRequest struct {
	Name string `json:"name,omitempty" maxLength:"200"`

	Workload     string      `json:"workload,omitempty" doc:"The text of a log in Standard Workload Format."`
	History      string      `json:"history,omitempty" doc:"Replay the server's own jobs of the last so much time, such as 168h."`
	ArrivalScale float64     `json:"arrival_scale,omitempty" doc:"Multiplies a log's arrival times. Below 1 it raises the load."`
	Trace        []TraceFile `json:"trace,omitempty" doc:"Traced applications, a job each."`
	Pattern      []string    `json:"pattern,omitempty" doc:"Generated applications, a job each, such as ring or halo3d:4x2x2; see /v1/patterns."`
	Ranks        int         `json:"ranks,omitempty" doc:"Of each pattern that has no grid. 16 when left out."`
	Steps        int         `json:"steps,omitempty" doc:"How often a pattern computes and then exchanges. 100 when left out."`
	Compute      string      `json:"compute,omitempty" doc:"A pattern's computing in each step. 1ms when left out."`
	Copies       int         `json:"copies,omitempty" doc:"Submit the traces and patterns this many times."`

	Cluster  *cluster.Cluster `json:"cluster,omitempty" doc:"With no cluster, measured or dimemas: one CPU a node on one switch, at 1 Gbit/s and 50 µs, as many as the widest job needs."`
	Measured bool             `json:"measured,omitempty" doc:"Use the cluster as the server has measured it."`
	Dimemas  string           `json:"dimemas,omitempty" doc:"The text of a Dimemas configuration (.cfg), as the platform."`

	Latency       string  `json:"latency,omitempty" doc:"From node to node, such as 5us, in place of the platform's."`
	Startup       string  `json:"startup,omitempty" doc:"CPU time that each end spends on a message between nodes."`
	Links         int     `json:"links,omitempty" doc:"With buses: each node's input links, and its output links. 1 when left out."`
	Speed         float64 `json:"speed,omitempty" doc:"How many times faster the processors are than the traced ones."`
	EagerLimit    string  `json:"eager_limit,omitempty" doc:"Smaller messages leave without waiting for their receive. 64KiB when left out."`
	ContextSwitch string  `json:"context_switch,omitempty" doc:"What it costs a CPU to change process. 5us when left out, and 1ms for a log."`
	Quantum       string  `json:"quantum,omitempty" doc:"How long a node's own scheduler lets one of several processes run. 4ms when left out."`
	Place         bool    `json:"place,omitempty" doc:"Place each job by its traffic, as the server does. Otherwise ranks fill the nodes in listed order."`
	Pool          string  `json:"pool,omitempty" doc:"With buffers: each node's receive buffers. 1MiB when left out."`
	Seed          uint64  `json:"seed,omitempty"`

	Queue     []string       `json:"queue,omitempty" doc:"Who starts: fcfs, easy, gang or default."`
	Cosched   []string       `json:"cosched,omitempty" doc:"How jobs on one CPU take turns: gang, local, spin-yield, sb, pb, dcs or cc."`
	Level     []int          `json:"level,omitempty" doc:"The multiprogramming level: the most jobs on one CPU."`
	Slice     []string       `json:"slice,omitempty" doc:"The length of a turn, such as 100ms."`
	Load      []float64      `json:"load,omitempty" doc:"The part of each CPU that a sequential process would use if alone, from 0 to 1."`
	Bandwidth []cluster.Mbps `json:"bandwidth_mbps,omitempty" doc:"Of the fastest node's link. All other links are scaled with it."`
	Buses     []int          `json:"buses,omitempty" doc:"Use Dimemas's links and buses in place of fair sharing, with this many messages at once; 0 is no limit."`
	Buffers   []string       `json:"buffers,omitempty" doc:"Limit messages by credits, with the pool switched, divided, or divided as in Fast Messages (fm)."`
}

// TraceFile is one traced application. It has Text or Data.
type TraceFile struct {
	Name string `json:"name,omitempty" maxLength:"200"`
	Text string `json:"text,omitempty" doc:"A Dimemas trace, or the lines of all ranks of a SimGrid time-independent trace."`
	Data []byte `json:"data,omitempty" doc:"The same gzipped, or a .tar.gz of a SimGrid trace's folder."`
}

// Simulation is a study on the server. Its state is one of a job's.
type Simulation struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	Owner     string            `json:"owner"`
	State     JobState          `json:"state" enum:"queued,running,succeeded,failed,cancelled"`
	Reason    string            `json:"reason,omitempty" doc:"Why it failed."`
	Progress  float64           `json:"progress" doc:"From 0 to 1."`
	CreatedAt time.Time         `json:"created_at"`
	EndedAt   time.Time         `json:"ended_at,omitzero"`
	Report    *SimulationReport `json:"report,omitempty" doc:"Once it has succeeded. Lists leave it out."`
}

// SimulationList is one page of simulations, newest first.
type SimulationList struct {
	Simulations []Simulation `json:"simulations"`
	Next        string       `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// SimulationReport is the outcome of a study.
type SimulationReport struct {
	Workload string             `json:"workload" doc:"What ran, in words."`
	Platform string             `json:"platform" doc:"What it ran on, in words."`
	Varied   []string           `json:"varied" doc:"The settings that differ between the results, by their JSON names."`
	Notes    []string           `json:"notes,omitempty" doc:"What was left out or assumed."`
	Results  []SimulationResult `json:"results"`
}

// SimulationSettings is one combination of a study's lists.
type SimulationSettings struct {
	Queue     string       `json:"queue"`
	Cosched   string       `json:"cosched"`
	Level     int          `json:"level"`
	Slice     float64      `json:"slice" doc:"Seconds."`
	Load      float64      `json:"load"`
	Bandwidth cluster.Mbps `json:"bandwidth_mbps,omitempty"`
	Buses     *int         `json:"buses,omitempty" doc:"Left out under fair sharing; 0 is no limit."`
	Buffers   string       `json:"buffers,omitempty"`
}

// SimulationResult is one run. Times are in seconds.
type SimulationResult struct {
	SimulationSettings
	Makespan            float64        `json:"makespan" doc:"From the first submission to the last end."`
	Throughput          float64        `json:"throughput" doc:"Jobs a second."`
	Utilisation         float64        `json:"utilisation" doc:"The part of all CPU time in which jobs computed, from 0 to 1."`
	MeanWait            float64        `json:"mean_wait"`
	MaxWait             float64        `json:"max_wait"`
	MeanResponse        float64        `json:"mean_response"`
	MeanBoundedSlowdown float64        `json:"mean_bounded_slowdown" doc:"Response over the time alone, which counts as 10 s at least."`
	MeanSlowdown        float64        `json:"mean_slowdown" doc:"Response over the time alone."`
	CPU                 *CPUShares     `json:"cpu,omitempty" doc:"For traces and patterns."`
	Jobs                []SimulatedJob `json:"jobs"`
}

// CPUShares says where the CPUs' time went. The parts add up to 1.
type CPUShares struct {
	Computing  float64 `json:"computing"`
	Spinning   float64 `json:"spinning"`
	Switching  float64 `json:"switching"`
	Background float64 `json:"background"`
	Idle       float64 `json:"idle"`
}

// SimulatedJob is what became of one job. Times are in seconds.
type SimulatedJob struct {
	Name     string  `json:"name"`
	Ranks    int     `json:"ranks"`
	Submit   float64 `json:"submit"`
	Start    float64 `json:"start"`
	End      float64 `json:"end"`
	Wait     float64 `json:"wait"`
	Response float64 `json:"response"`
	Alone    float64 `json:"alone" doc:"Its run time with the platform to itself."`
}

// Simulate starts a study in the background.
func (c *Client) Simulate(ctx context.Context, request SimulationRequest) (Simulation, error) {
	return call[Simulation](ctx, c, http.MethodPost, "/v1/simulations", request)
}

// Simulation returns a study's progress, and its report once it has succeeded.
func (c *Client) Simulation(ctx context.Context, id string) (Simulation, error) {
	return call[Simulation](ctx, c, http.MethodGet, "/v1/simulations/"+url.PathEscape(id), nil)
}

// Simulations lists the studies that the server keeps, newest first and without their reports.
func (c *Client) Simulations(ctx context.Context) ([]Simulation, error) {
	return allPages(ctx, c, "/v1/simulations", func(page SimulationList) ([]Simulation, string) { return page.Simulations, page.Next })
}

// CancelSimulation stops a study. One that has ended stays as it is.
func (c *Client) CancelSimulation(ctx context.Context, id string) (Simulation, error) {
	return call[Simulation](ctx, c, http.MethodDelete, "/v1/simulations/"+url.PathEscape(id), nil)
}
