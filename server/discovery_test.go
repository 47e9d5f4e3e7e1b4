package server_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/server"
)

func expectRacks(t *testing.T, found, planted cluster.Cluster) {
	t.Helper()
	got, want := racksOf(found), racksOf(planted)
	for a := range want {
		for b := range want {
			if (got[a] == got[b]) != (want[a] == want[b]) {
				t.Fatalf("found %v, planted %v", got, want)
			}
		}
	}
}

func (s *site) hasEvent(kind, subject string) bool {
	return slices.ContainsFunc(must(s.api.Events(s.Context()))(s), func(e client.Event) bool { return e.Kind == kind && e.Subject == subject })
}

func TestRacksAreFoundWithEqualRoundTripsAndOutlastARestart(t *testing.T) {
	s, planted := newSite(t), emunet.Racks([]int{4, 4, 4, 4}, 200, 50, 1)
	agents := s.populate(planted)
	found := s.cluster()
	expectRacks(t, found, planted)
	for _, node := range found.Nodes {
		if math.Abs(float64(node.Uplink.Bandwidth)/200-1) > 0.1 || node.Uplink.MeasuredAt.IsZero() {
			t.Errorf("%s has the link %+v, want 200 Mbit/s with its age", node.Name, node.Uplink.Link)
		}
	}

	s.declare(found)
	if diff := cmp.Diff(found, s.cluster()); diff != "" {
		t.Errorf("sending the network back changed it: %s", diff)
	}
	s.eventually("history is written", func() bool {
		return len(must(s.api.NodeHistory(t.Context(), "n0", time.Hour))(t).Points) > 0 && len(must(s.api.LinkHistory(t.Context(), "rack-1", time.Hour))(t).Points) > 0
	})
	id := s.node("n0").ID
	if err := agents["n0"].stop(); err != nil {
		t.Fatal(err)
	}

	s.restart()
	if node := s.node("n0"); node.State != client.Suspect || node.Usage == nil || node.Usage.UsedMemory == 0 || !maps.Equal(racksOf(found), racksOf(s.cluster())) {
		t.Errorf("after a restart n0 is %+v, in %v", node, racksOf(s.cluster()))
	}
	s.startProbe(planted.Nodes[0], "n0")
	s.awaitDiscovery(16)
	if sent := must(s.api.Discovery(t.Context()))(t).SentBytes; s.node("n0").ID != id || sent != 0 {
		t.Errorf("n0 came back as %s, not %s, or %v were sent to find what was known", s.node("n0").ID, id, sent)
	}
}

func TestADegradedLinkIsReportedAndAvoided(t *testing.T) {
	s := newSite(t, func(c *server.Config) { c.Timers.Rest = 100 * time.Millisecond })
	s.populate(emunet.Racks([]int{5}, 200, 200, 1))
	s.links.Shape("n2", 50)
	s.eventually("the link is reported", func() bool { return s.hasEvent("link_degraded", "n2") })
	if hosts := must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 4, Pattern: "ring"}))(t).Hosts; slices.Contains(hosts, "n2") {
		t.Errorf("placed on %v", hosts)
	}
	s.links.Shape("n2", 200)
	s.eventually("the link is back", func() bool { return s.hasEvent("link_recovered", "n2") })
}

func TestTheBudgetHoldsFromTheFirstByteAndAcrossARestart(t *testing.T) {
	const budget = 12 * cluster.MiB
	s := newSite(t, func(c *server.Config) { c.Budget = budget })
	s.populate(emunet.Racks([]int{2, 2}, 400, 100, 1))
	first := must(s.api.Discovery(t.Context()))(t)
	s.restart()
	s.awaitDiscovery(4)
	must(s.api.Rediscover(t.Context()))(t)
	s.awaitDiscovery(4)
	if second := must(s.api.Discovery(t.Context()))(t); first.SentBytes == 0 || first.SkippedTests == 0 || first.SentBytes+second.SentBytes > 4*budget {
		t.Errorf("sent %v and then %v, skipping %d; the budget is 4 times %v", first.SentBytes, second.SentBytes, first.SkippedTests, budget)
	}
}

func TestZonesHaveABudgetOfTheirOwn(t *testing.T) {
	s, planted := newSite(t, func(c *server.Config) { c.CrossZoneBudget = 0 }), emunet.Racks([]int{2}, 200, 200, 1)
	planted.Nodes[0].Labels, planted.Nodes[1].Labels = map[string]string{"zone": "east"}, map[string]string{"zone": "west"}
	s.populate(planted)
	answer := must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 2, Pattern: "ring"}))(t)
	if sent := must(s.api.Discovery(t.Context()))(t).SentBytes; sent != 0 || len(answer.Warnings) != 1 || !strings.Contains(answer.Warnings[0], "not been measured") {
		t.Errorf("sent %v between zones; the placement warns %q", sent, answer.Warnings)
	}
}

func TestProbingCanBePausedOrKeptToLatency(t *testing.T) {
	s, planted := newSite(t), emunet.Racks([]int{2, 2}, 200, 50, 1)
	must(s.api.SetProbeMode(t.Context(), client.ProbePaused))(t)
	s.restart()
	s.links = must(emunet.New(planted))(t)
	for _, node := range planted.Nodes {
		s.startProbe(node, node.Name)
		s.awaitState(node.Name, client.Alive)
	}
	if err := s.api.AwaitDiscovery(t.Context(), 4, time.Second, func(client.Discovery) {}); err == nil || !strings.Contains(err.Error(), "4 nodes have joined and 0 are discovered") {
		t.Errorf("while paused: %v", err)
	}
	must(s.api.SetProbeMode(t.Context(), client.ProbeLatencyOnly))(t)
	s.awaitDiscovery(4)
	if link := s.cluster().Nodes[0].Uplink; must(s.api.Discovery(t.Context()))(t).SentBytes != 0 || link.Origin != cluster.Assumed || link.Latency == 0 {
		t.Errorf("with latency only, a link is %+v", link)
	}
	must(s.api.SetProbeMode(t.Context(), client.ProbeFull))(t)
	s.eventually("bandwidth is measured", func() bool { return s.cluster().Nodes[0].Uplink.Origin != cluster.Assumed })
	expectRacks(t, s.cluster(), planted)
}

func TestAProbeTakesOverADeclaredNodeAndAWrongDeclarationIsReported(t *testing.T) {
	s, planted := newSite(t), emunet.Racks([]int{3, 3}, 200, 50, 1)
	declared := emunet.Racks([]int{3, 3}, 200, 50, 1)
	liar := &declared.Nodes[5]
	liar.Uplink.To = map[string]string{"rack0": "rack1", "rack1": "rack0"}[liar.Uplink.To]
	declared.Nodes = append(declared.Nodes, cluster.Node{Name: "spare", CPUs: 9, Uplink: declared.Nodes[0].Uplink})
	s.declare(declared)
	s.populate(planted)
	want := racksOf(planted)
	want["spare"] = want["n0"]
	if got := racksOf(s.cluster()); !maps.Equal(got, want) || s.node("n0").State != client.Alive || s.node("spare").State != client.Declared {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := must(s.api.Discovery(t.Context()))(t).Contradictions; len(got) != 1 || !strings.HasPrefix(got[0], "n5 is declared in") {
		t.Errorf("contradictions: %q", got)
	}
}
