package simulator_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
)

// In these cases, worked out by hand, a message of 1e6 bytes takes 50 µs + 8 ms and one of 1,000 takes 58 µs.
func TestTimesOfOneJob(t *testing.T) {
	type adjust func(*simulator.Config)
	buses := func(count int) adjust { return func(c *simulator.Config) { c.Buses = &count } }
	formula := func(stages simulator.Stages, count int) adjust {
		return func(c *simulator.Config) { c.Collectives, c.Buses = stages, &count }
	}
	credits := func(c *simulator.Config) { c.Buffers, c.Pool = simulator.Switched, 8192 }
	const twoPairs, twoToOne = "0 send 1 0 1e6; 1 recv 0 0 1e6; 2 send 3 0 1e6; 3 recv 2 0 1e6", "0 send 2 0 1e6; 1 send 2 0 5e5; 2 irecv 0 0 1e6; 2 irecv 1 0 5e5; "
	for _, c := range []struct {
		name, trace string
		adjust      adjust
		want        time.Duration
	}{
		{"computing and sleep", "0 compute 1e6; 0 sleep 0.002", nil, 3 * ms},
		{"faster processors", "0 compute 1e6; 0 sleep 0.002", func(c *simulator.Config) { c.Machines[0].Speed = 4 }, 2250 * us},
		{"a lone message", "0 send 1 0 1e6; 1 recv 0 0 1e6", nil, 8050 * us},
		{"counts are elements", "0 send 1 0 125000 0; 1 recv 0 0 125000 0", nil, 8050 * us},
		{"ping-pong", "0 send 1 0 1000; 0 recv 1 0 1000; 1 recv 0 0 1000; 1 send 0 0 1000", nil, 116 * us},
		{"an eager message travels before its receive", "0 send 1 0 65535; 1 compute 1e6; 1 recv 0 0 65535", nil, ms},
		{"a larger one waits for it", "0 send 1 0 65536; 1 compute 1e6; 1 recv 0 0 65536", nil, 1050*us + 65536*8},
		{"and blocks its sender", "0 send 1 0 1e6; 0 compute 1e6; 1 recv 0 0 1e6", nil, 9050 * us},
		{"unless that uses isend", "0 isend 1 0 1e6; 0 compute 1e6; 0 wait 0 1 0; 1 recv 0 0 1e6", nil, 8050 * us},
		{"a test does not wait", "0 irecv 1 0 1; 0 test 1 0 0; 0 compute 1e6; 0 wait 1 0 0; 1 send 0 0 1000", nil, ms},
		{"a message to oneself", "0 irecv 0 0 1e6; 0 send 0 0 1e6; 0 wait 0 0 0", nil, 8050 * us},
		{"links are full duplex", "0 sendRecv 1e6 1 1e6 1 6 6; 1 sendRecv 1e6 0 1e6 0 6 6", nil, 8050 * us},
		{"the smaller of two messages leaves the link to the other", twoToOne + "2 wait 1 2 0; 2 compute 1e7; 2 waitall", nil, 18050 * us},
		{"messages keep their order", "0 send 1 0 5e4; 0 send 1 0 0; 1 recv 0 0 5e4; 1 compute 1e6; 1 recv 0 0 0", nil, 1450 * us},
		{"unless their tags differ", "0 send 1 1 5e4; 0 send 1 2 0; 1 recv 0 2 0; 1 compute 1e6; 1 recv 0 1 5e4", nil, 1050 * us},
		{"a wildcard takes the first sent", "0 compute 1e3; 0 send 2 5 1e6; 1 send 2 6 0; 2 compute 1e6; 2 recv -333 -444 0; 2 compute 1e6; 2 recv 0 5 1e6", nil, 10050 * us},
		{"other bandwidth and latency", "0 send 1 0 1e6; 1 recv 0 0 1e6", func(c *simulator.Config) { c.Bandwidth, c.Latency = 8000, new(ms) }, 2 * ms},
		{"start-up at both ends", "0 send 1 0 0; 1 compute 5e5; 1 recv 0 0 0", func(c *simulator.Config) { c.Machines[0].Startup = ms }, 1500 * us},

		{"two buses", twoPairs, buses(2), 8050 * us},
		{"one bus", twoPairs, buses(1), 16050 * us},
		{"one input link", twoToOne + "2 waitall", buses(0), 12050 * us},
		{"two input links", twoToOne + "2 waitall", func(c *simulator.Config) { c.Buses, c.Machines[0].InLinks = new(0), 2 }, 8050 * us},

		{"barrier", everyRank(8, "barrier"), nil, 3 * 50 * us},
		{"allreduce", everyRank(4, "allreduce 1e6 1000"), nil, 2*8050*us + us},
		{"allreduce of three", everyRank(3, "allreduce 1e6 0"), nil, 3 * 8050 * us},
		{"broadcast", everyRank(8, "bcast 1e6 5"), nil, 3 * 8050 * us},
		{"reduce", everyRank(8, "reduce 1e6 0 2"), nil, 3 * 8050 * us},
		{"scan", everyRank(4, "scan 1000 0"), nil, 2*58*us + 8*us},
		{"all-to-all", everyRank(5, "alltoall 1e6 1e6"), nil, 4 * 8050 * us},
		{"all-to-all of many", everyRank(130, "alltoall 1000 1000"), nil, 129 * 58 * us},
		{"gather", everyRank(4, "gather 1e6 1e6 1"), nil, 24050 * us},
		{"scatterv", everyRank(3, "scatterv 9e6 1e6 5e5 0 0 6 6"), nil, 12050 * us},
		{"a constant formula", everyRank(8, "bcast 1e6"), formula(simulator.Constant, 0), 2 * 8050 * us},
		{"a linear one", everyRank(8, "bcast 1e6"), formula(simulator.Linear, 0), 2 * 7 * 8050 * us},
		{"a logarithmic one", everyRank(8, "bcast 1e6"), formula(simulator.Logarithmic, 0), 2 * 3 * 8050 * us},
		{"short of buses", everyRank(8, "bcast 1e6"), formula(simulator.Logarithmic, 2), 2 * (2 + 1 + 1) * 8050 * us},

		{"one credit is a packet a round trip", "0 send 1 0 12288; 1 recv 0 0 12288", credits, 3*4096*8 + 5*50*us},
		{"enough credits fill the link", "0 send 1 0 1e6; 1 recv 0 0 1e6", func(c *simulator.Config) { c.Buffers = simulator.Switched }, 8050 * us},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := star(t, 130, 1)
			if c.adjust != nil {
				c.adjust(&config)
			}
			if got := run(t, config, c.trace).Makespan; got != c.want {
				t.Errorf("took %v, want %v", got, c.want)
			}
		})
	}
}

func TestClusterFiles(t *testing.T) {
	const racks = `{"switches": [{"name": "top"}, {"name": "rack", "uplink": {"to": "top", "latency_us": 100, "bandwidth_mbps": 100}}], "nodes": [
		{"name": "a", "cpus": 1, "uplink": {"to": "rack", "latency_us": 1, "bandwidth_mbps": 1000}},
		{"name": "b", "cpus": 1, "uplink": {"to": "rack", "latency_us": 1, "bandwidth_mbps": 1000}},
		{"name": "c", "cpus": 2, "uplink": {"to": "top", "latency_us": 2, "bandwidth_mbps": 1000}}]}`
	const pairs = `{"nodes": [{"name": "a", "cpus": 1}, {"name": "b", "cpus": 1}, {"name": "c", "cpus": 2}], "links": [
		{"from": "a", "to": "b", "latency_us": 1, "bandwidth_mbps": 1000},
		{"from": "a", "to": "c", "latency_us": 7, "bandwidth_mbps": 100}, {"from": "b", "to": "c", "latency_us": 7, "bandwidth_mbps": 200}]}`
	const across = "0 send 2 0 1e6; 1 send 3 0 1e6; 2 recv 0 0 1e6; 3 recv 1 0 1e6"
	for _, c := range []struct {
		name, cluster, trace string
		place                bool
		want                 time.Duration
	}{
		{"two messages share an uplink", racks, across, false, 160*ms + 103*us},
		{"the planner keeps them off it", racks, across, true, 8*ms + 2*us},
		{"within a node they are free", racks, "0 init; 1 init; 2 send 3 0 1e6; 3 recv 2 0 1e6", false, 0},
		{"two pairs share a port as fast as the faster", pairs, across, false, 80*ms + 7*us},
	} {
		config := star(t, 1, 1)
		config.Network, config.Place = must(cluster.NewNetwork(must(formats.Read(strings.NewReader(c.cluster)))(t)))(t), c.place
		if got := run(t, config, c.trace).Makespan; got != c.want {
			t.Errorf("%s: took %v, want %v", c.name, got, c.want)
		}
	}
}

func TestDeadlocksNameWhoWaitsForWhat(t *testing.T) {
	for text, want := range map[string]string{
		"0 send 1 7 1e6; 0 recv 1 7 1; 1 send 0 7 1e6; 1 recv 0 7 1": "0s: rank 0 waits to send (tag 7) to rank 1; rank 1 waits to send (tag 7) to rank 0",
		"0 send 1 1 1000; 1 recv 0 2 1000":                           "58µs: rank 1 waits to receive (tag 2) from rank 0, which has ended",
		"0 irecv -333 -444 1; 0 waitall; 1 compute 1e6":              "1ms: rank 0 waits to receive (any tag) from any rank",
		"0 barrier; 1 recv 0 0 0":                                    "50µs: rank 0 waits in barrier for rank 1; rank 1 waits to receive (tag 0) from rank 0",
	} {
		_, err := simulator.Run(t.Context(), jobs(t, text), star(t, 2, 1))
		if _, isDeadlock := errors.AsType[*simulator.Deadlock](err); !isDeadlock || err.Error() != "app is deadlocked after "+want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
