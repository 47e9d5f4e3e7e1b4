package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
)

// site is a running cluster with a browser.
type site struct {
	*demo.Cluster
	chromium context.Context
	stop     func()
}

func startSite(t *testing.T, network cluster.Cluster) site {
	t.Helper()
	chromium := startBrowser(t)
	running, err := demo.Start(context.Background(), network, slog.New(slog.DiscardHandler), nil)
	check(t, err)
	stop := sync.OnceFunc(func() { check(t, running.Stop()) })
	t.Cleanup(stop)
	return site{running, chromium, stop}
}

// openAs signs in by a link, and goes to a route.
func (s site) openAs(t *testing.T, token, route string) page {
	t.Helper()
	p := open(s.chromium, t, s.Server.URL+"/#token="+token)
	p.await("h1", "Overview")
	return p.visit(route)
}

func (s site) open(t *testing.T, route string) page {
	t.Helper()
	return s.openAs(t, s.Server.AdminToken, route)
}

func (s site) token(t *testing.T, name string, role client.Role) string {
	t.Helper()
	made, err := s.Client.CreateToken(t.Context(), client.Caller{Name: name, Role: role})
	check(t, err)
	return made.Token
}

func TestDiscoveredNetwork(t *testing.T) {
	s := startSite(t, demo.Network())
	_, err := s.Discover(func(client.Discovery) {})
	check(t, err)
	// The figures then hold still, so that the page can be compared with the API.
	_, err = s.Client.SetProbeMode(t.Context(), client.ProbePaused)
	check(t, err)
	t.Parallel() // Only now, since other tests would disturb the discovery.

	t.Run("the overview has capacity, events and concerns", func(t *testing.T) {
		p := s.open(t, "overview")
		p.await(".tiles", "8 alive", "Free CPUs 32", "2 racks")
		p.await(cardNamed("Latest events"), "n0 is alive")
		p.await(cardNamed("Needs attention"), "Probing is paused")
	})

	t.Run("the map is grouped by rack, and leads to the narrowest link", func(t *testing.T) {
		p := s.open(t, "network")
		p.point("From row to column", kb.ArrowRight, "The same node")
		// The demo's first rack is n0, n3, n6 and n7.
		for _, receiver := range []string{"n3", "n6", "n7", "n1"} {
			p.point("From row to column", kb.ArrowRight, "n0 → "+receiver, "Mbit/s", "one way")
		}
		p.await(".tooltip", "Limited by the uplink of rack-")
		p.do(chromedp.KeyEvent(kb.Enter))
		p.await("main", "Switch under spine", "4 nodes")
		p.point("Uplink bandwidth", kb.ArrowRight, "Mbit/s")
	})

	t.Run("the keyboard reaches a node's history", func(t *testing.T) {
		p := s.open(t, "overview")
		p.do(chromedp.KeyEvent("2"))
		p.await(cardNamed("Tree"), "spine")
		p.do(chromedp.Focus(chromedp.CSS(".tree")), chromedp.KeyEvent(kb.ArrowDown+kb.ArrowDown+kb.ArrowRight+kb.ArrowRight+kb.Enter))
		p.await("h1", "n3")
		p.point("Memory in use", kb.ArrowRight, "iB")
	})

	t.Run("a job is placed, and its link gives the same answer", func(t *testing.T) {
		want, err := s.Client.Place(t.Context(), client.PlacementRequest{Pattern: "ring", Ranks: 16, RanksPerNode: 2, WithBaseline: true})
		check(t, err)
		file, err := s.Client.LaunchFile(t.Context(), client.LaunchFileRequest{Hosts: want.Hosts, Format: "mpich"})
		check(t, err)
		p := s.open(t, "place")
		p.fill(named("ranks"), "16")
		p.fill(named("ranks_per_node"), "2"+kb.Enter)
		p.choose(named("format"), "mpich")
		p.await("pre", file.Command)
		p.do(chromedp.Reload())
		p.await(".tiles", fmt.Sprintf("%.2f×", want.Gain), "Bottleneck "+want.Bottleneck.Link)
		p.await(cardNamed("This order"), "16 ranks on 8 nodes", want.Hosts[2]+" 2–3", "bottleneck")
		p.await(cardNamed("Listed order"), want.BaselineHosts[2]+" 2–3")
		if got := p.download(file.Name); got != file.Text {
			t.Errorf("%s is %q, want %q", file.Name, got, file.Text)
		}
	})

	t.Run("a traffic file is placed", func(t *testing.T) {
		p := s.open(t, "place")
		p.choose(named("source"), "file")
		p.upload(named("traffic_text"), "src,dst,bytes\n0,1,lots\n")
		p.press("Place job")
		p.await("form", "Traffic file: line 2")
		p.upload(named("traffic_text"), "src,dst,bytes\n0,5,1000000\n")
		p.press("Place job")
		p.await("main", "6 ranks", "All local")
	})

	t.Run("a refusal and a wrong field get the server's words", func(t *testing.T) {
		_, refusal := s.Client.Place(t.Context(), client.PlacementRequest{Pattern: "ring", Ranks: 33})
		p := s.open(t, "place?source=ring&ranks=33&placed=1")
		p.await("main", "Does not fit", refusal.Error())
		p.fill(named("memory_per_rank"), "plenty"+kb.Enter)
		p.await("form", `Memory per rank: "plenty" is not a size`)
		p.expect(`document.querySelector("[aria-invalid]:focus").name`, "memory_per_rank")
	})

	t.Run("a wrong declaration is contradicted", func(t *testing.T) {
		p := s.open(t, "overview")
		wrong := demo.Network()
		wrong.Nodes[0].Uplink.Bandwidth = 100_000
		_, err := s.Client.Declare(t.Context(), wrong)
		check(t, err)
		p.await(cardNamed("Needs attention"), "n0 is declared as 100 Gbit/s")
	})

	t.Run("a node is drained and resumed", func(t *testing.T) {
		p := s.open(t, "network/n2")
		p.press("Drain")
		p.await("main", "draining")
		p.press("Resume")
		p.await("main button", "Drain")
	})

	t.Run("a refresh leaves typing alone, and an outage is told", func(t *testing.T) {
		p := s.open(t, "nodes")
		p.fill("[type=search]", "N5")
		p.await("h2", "1 node")
		_, err := s.Client.Drain(t.Context(), "n5")
		check(t, err)
		p.await("table", "n5 alivedraining")
		p.expect(`document.activeElement.value`, "N5")
		s.stop()
		p.await("#outage", "trying again")
		p.await("table", "n5")
	})
}
