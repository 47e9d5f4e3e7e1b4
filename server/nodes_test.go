package server_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
)

func latencyOnly(c *server.Config) { c.ProbeMode = client.ProbeLatencyOnly }

func expectMentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%v does not mention %q", err, part)
		}
	}
}

func TestAWrongJoinTokenGetsNothingAndSaysWhy(t *testing.T) {
	s, planted := newSite(t), emunet.Racks([]int{1}, 100, 100, 1)
	s.links = must(emunet.New(planted))(t)
	guessed, foreign := must(token.Parse(s.JoinToken))(t), must(token.Parse(s.JoinToken))(t)
	guessed.Secret = "guess"
	foreign.Pin[0]++
	for shown, want := range map[string]string{guessed.Encode(): "does not know the token", foreign.Encode(): "not the one that issued", s.AdminToken: "needs the one in join.token"} {
		dir := t.TempDir()
		expectMentions(t, demo.RunProbe(t.Context(), shown, planted.Nodes[0], s.links, dir, quiet), want)
		if identity := string(must(os.ReadFile(filepath.Join(dir, "identity.json")))(t)); strings.Contains(identity, "certificate") {
			t.Errorf("it was given %s", identity)
		}
	}
	if nodes := must(s.api.Nodes(t.Context()))(t); len(nodes) > 0 {
		t.Errorf("nodes: %v", nodes)
	}
}

func TestATakenNameOrIdentityIsRefusedAndTheFirstKeepsIt(t *testing.T) {
	s, planted := newSite(t, latencyOnly), emunet.Racks([]int{2}, 100, 100, 1)
	s.links = must(emunet.New(planted))(t)
	first, second := planted.Nodes[0], planted.Nodes[1]
	s.startProbe(first, "first")
	s.awaitState(first.Name, client.Alive)
	before := s.node(first.Name)

	namesake := second
	namesake.Name = first.Name
	expectMentions(t, s.startProbe(namesake, "namesake").ended(), first.Address, second.Address, "--name")
	if err := os.CopyFS(filepath.Join(s.dir, "clone"), os.DirFS(filepath.Join(s.dir, "first"))); err != nil {
		t.Fatal(err)
	}
	expectMentions(t, s.startProbe(second, "clone").ended(), first.Address, second.Address, "same identity")
	if after := s.node(first.Name); after.ID != before.ID || after.Address != first.Address || after.State != client.Alive || len(s.cluster().Nodes) != 1 {
		t.Errorf("the first is now %+v", after)
	}
}

func TestANodeThatReturnsAtANewAddressIsMeasuredAfresh(t *testing.T) {
	s, planted := newSite(t), emunet.Racks([]int{3}, 200, 200, 1)
	s.links = must(emunet.New(planted))(t)
	s.links.Shape("n2", 50)
	s.startProbe(planted.Nodes[0], "n0")
	mover := s.startProbe(planted.Nodes[1], "mover")
	s.awaitDiscovery(2)
	id := s.node("n1").ID
	if err := mover.stop(); err != nil {
		t.Fatal(err)
	}
	// The emulated links follow addresses, so n1 now sits behind the slow one.
	moved := planted
	moved.Nodes = slices.Clone(planted.Nodes[:2])
	moved.Nodes[1].Address = planted.Nodes[2].Address
	s.links = must(emunet.New(moved))(t)
	s.links.Shape("n1", 50)
	s.startProbe(moved.Nodes[1], "mover")
	s.eventually("n1 is measured at its new address", func() bool {
		node := s.cluster().Nodes[1]
		return node.Address == moved.Nodes[1].Address && node.Uplink.Bandwidth < 60 && !node.Uplink.MeasuredAt.IsZero()
	})
	if nodes := must(s.api.Nodes(t.Context()))(t); len(nodes) != 2 || nodes[1].ID != id || nodes[1].State != client.Alive {
		t.Errorf("nodes: %+v", nodes)
	}
}

func TestAStoppedNodeGetsNoWorkGoesDownAndIsForgotten(t *testing.T) {
	s := newSite(t, latencyOnly, func(c *server.Config) { c.Timers.Loss, c.ForgetAfter = time.Second, 4*time.Second })
	agents := s.populate(emunet.Racks([]int{3}, 100, 100, 1))
	if err := s.api.Forget(t.Context(), "n1"); statusOf(err) != http.StatusConflict {
		t.Errorf("forgetting a live node: %v", err)
	}
	if err := agents["n1"].stop(); err != nil {
		t.Fatal(err)
	}
	s.eventually("n1 is not alive", func() bool { return s.node("n1").State != client.Alive })
	if _, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 3}); statusOf(err) != http.StatusConflict {
		t.Errorf("placing on all three: %v", err)
	}
	s.eventually("n1 is forgotten", func() bool { return s.hasEvent("node_forgotten", "n1") })
	if s.restart(); !s.hasEvent("node_down", "n1") || len(s.cluster().Nodes) != 2 {
		t.Errorf("nodes after a restart: %v", s.cluster().Nodes)
	}
}

func TestLosingManyNodesAtOnceMarksNoneDown(t *testing.T) {
	s := newSite(t, latencyOnly, func(c *server.Config) { c.Timers.Loss = 200 * time.Millisecond })
	s.populate(emunet.Racks([]int{4}, 100, 100, 1))
	// At another address the server hears none of them, as if its own link had failed.
	s.config.Listen = strings.Replace(s.config.Listen, "127.78.", "127.79.", 1)
	s.restart()
	time.Sleep(time.Second)
	for _, node := range must(s.api.Nodes(t.Context()))(t) {
		if node.State != client.Suspect {
			t.Errorf("%s is %s", node.Name, node.State)
		}
	}
}

func TestNodesStayAliveWhateverDateTheyWereLastSeen(t *testing.T) {
	database := newDatabase(t)
	conn := must(pgx.Connect(t.Context(), database.URL()))(t)
	defer conn.Close(context.Background())
	s := newSite(t, latencyOnly, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.populate(emunet.Racks([]int{2}, 100, 100, 1))
	// To a server that starts, this is the same as a jump of its own clock, longer than --forget-after.
	for _, jump := range []string{"30 days", "-30 days"} {
		if err := s.stop(); err != nil {
			t.Fatal(err)
		}
		must(conn.Exec(t.Context(), `UPDATE nodes SET last_seen_at = now() + $1::interval`, jump))(t)
		s.start()
		s.awaitDiscovery(2)
		if seen := time.Since(s.node("n0").LastSeen); seen.Abs() > time.Hour || s.hasEvent("node_down", "n0") || s.hasEvent("node_forgotten", "n0") {
			t.Errorf("after a jump of %s, n0 was seen %v ago, or was given up", jump, seen)
		}
	}
}
