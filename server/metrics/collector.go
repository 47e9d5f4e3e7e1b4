package metrics

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/jobs"
	"github.com/huddle-sched/huddle/server/state"
)

const databasePatience = 2 * time.Second

type collector struct {
	live  *state.State
	queue *jobs.Service
	ready func(context.Context) error
}

// Describe leaves the series to Collect.
func (collector) Describe(chan<- *prometheus.Desc) {}

// scrape is one reading.
type scrape chan<- prometheus.Metric

// series returns a function that adds a value to a family with at most one label.
func (s scrape) series(name, help string, label ...string) func(value float64, label ...string) {
	description, kind := prometheus.NewDesc("huddle_"+name, help, label, nil), prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	return func(value float64, label ...string) {
		if metric, err := prometheus.NewConstMetric(description, kind, value, label...); err == nil {
			s <- metric
		}
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func bytesASecond(rate cluster.Mbps) float64 { return float64(rate) * 1e6 / 8 }

// Collect reads the present figures.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), databasePatience)
	defer cancel()
	s := scrape(metrics)
	s.series("database_up", "Whether the database answers.")(truth(c.ready(ctx) == nil))
	s.nodes(c.live.Nodes("", math.MaxInt).Nodes)
	s.links(c.live.Network())
	s.discovery(c.live.Discovery())
	s.jobs(c.queue.Census())
}

func (s scrape) nodes(nodes []client.Node) {
	var (
		up         = s.series("node_up", "Whether a node that has had a probe is alive.", "node")
		draining   = s.series("node_draining", "Whether the node is kept from new work.", "node")
		warnings   = s.series("node_warnings", "Warnings from the node's probe.", "node")
		cpus       = s.series("node_cpus", "CPUs that the node offers.", "node")
		freeCPUs   = s.series("node_free_cpus", "CPUs that no job or reservation holds.", "node")
		busyCPUs   = s.series("node_busy_cpus", "CPUs measured to be in use.", "node")
		memory     = s.series("node_memory_bytes", "Memory that the node offers.", "node")
		usedMemory = s.series("node_used_memory_bytes", "Memory measured to be in use.", "node")
		traffic    = s.series("node_traffic_bytes_per_second", "The busier direction of the node's interface.", "node")
	)
	states := map[client.NodeState]float64{client.Alive: 0, client.Suspect: 0, client.Down: 0, client.Declared: 0}
	for _, node := range nodes {
		if states[node.State]++; node.State != client.Declared {
			up(truth(node.State == client.Alive), node.Name)
			warnings(float64(len(node.Warnings)), node.Name)
		}
		draining(truth(node.Draining), node.Name)
		cpus(float64(node.CPUs), node.Name)
		freeCPUs(float64(node.FreeCPUs), node.Name)
		memory(float64(node.Memory), node.Name)
		if node.Usage != nil && node.State == client.Alive {
			busyCPUs(node.Usage.BusyCPUs, node.Name)
			usedMemory(float64(node.Usage.UsedMemory), node.Name)
			traffic(bytesASecond(node.Usage.Traffic), node.Name)
		}
	}
	byState := s.series("nodes", "Nodes in each state.", "state")
	for state, count := range states {
		byState(count, string(state))
	}
}

func (s scrape) links(network *cluster.Network) {
	var (
		capacity = s.series("link_capacity_bytes_per_second", "The capacity of a node's or a switch's uplink, where it is known.", "link")
		latency  = s.series("link_latency_seconds", "Its latency, one way.", "link")
		stale    = s.series("link_stale", "Whether it is overdue for a test.", "link")
	)
	s.series("unreachable_pairs", "Pairs of live nodes that cannot exchange traffic.")(float64(len(network.Unreachable())))
	for vertex := 0; network.IsTree() && vertex < network.Vertices(); vertex++ {
		if name, link := network.Name(vertex), network.Uplink(vertex); link.Bandwidth > 0 && link.Origin != cluster.Assumed {
			capacity(bytesASecond(link.Bandwidth), name)
			latency(float64(link.Latency)/1e6, name)
			stale(truth(link.Stale), name)
		}
	}
}

func (s scrape) discovery(discovery client.Discovery) {
	s.series("undiscovered_nodes", "Live nodes whose place in the network is not known yet.")(float64(discovery.Joined - discovery.Discovered))
	s.series("contradictions", "Where the measurements disagree with what was declared.")(float64(len(discovery.Contradictions)))
	s.series("probe_sent_bytes_total", "Sent by bandwidth tests.")(float64(discovery.SentBytes))
	s.series("dropped_samples_total", "Samples dropped for a bad signature, an impossible figure or a full queue.")(float64(discovery.DroppedSamples))
}

func (s scrape) jobs(census jobs.Census) {
	now := s.series("jobs", "Jobs in each state.", "state")
	now(float64(census.Queued), string(client.Queued))
	now(float64(census.Running), string(client.Running))
	ended := s.series("jobs_ended_total", "Jobs that ended in each state.", "state")
	ended(float64(census.Succeeded), string(client.Succeeded))
	ended(float64(census.Failed), string(client.Failed))
	ended(float64(census.Cancelled), string(client.Cancelled))
	s.series("jobs_submitted_total", "Jobs accepted.")(float64(census.Submitted))
	s.series("jobs_started_total", "Jobs started.")(float64(census.Started))
	s.series("gang_slots", "Slots of the gang matrix in use.")(float64(census.Slots))
	s.series("scheduling_pass_seconds", "How long the latest scheduling pass took.")(census.Pass.Seconds())
}
