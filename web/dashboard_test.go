package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/demo"
	"github.com/huddle-sched/huddle/server/placer"
)

// startDemo returns a running cluster, and a function that stops it before the test ends.
func startDemo(t *testing.T, network cluster.Cluster) (*demo.Cluster, func()) {
	t.Helper()
	running, err := demo.Start(context.Background(), network, slog.New(slog.DiscardHandler), nil)
	check(t, err)
	stop := sync.OnceFunc(func() { check(t, running.Stop()) })
	t.Cleanup(stop)
	return running, stop
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func link(running *demo.Cluster) string {
	return running.Server.URL + "/#token=" + running.Server.AdminToken
}

func TestDashboardOfDiscoveredNetwork(t *testing.T) {
	chromium := startBrowser(t)
	running, stop := startDemo(t, demo.Network())
	_, err := running.Discover(func(client.Discovery) {})
	check(t, err)
	// The figures then hold still, so that the page can be compared with the API.
	_, err = running.Client.SetProbeMode(t.Context(), client.ProbePaused)
	check(t, err)

	t.Run("a link signs in and leaves the address bar", func(t *testing.T) {
		p := open(chromium, t, link(running))
		p.await("#summary", "8 alive", "Paused")
		p.await("#events", "n0 is alive")
		p.expect("location.href", running.Server.URL+"/")
		p.do(chromedp.Reload())
		p.await("#summary", "8 alive")
	})

	t.Run("the form says why a token is refused", func(t *testing.T) {
		p := open(chromium, t, running.Server.URL)
		p.await("#sign-in", "admin.token")
		for _, wrong := range []struct{ token, cause string }{
			{"password", "not a Huddle token"},
			{running.Server.AdminToken + "X", "does not know the token"},
			{running.Server.JoinToken, "this is the join token"},
		} {
			p.fill("#token", wrong.token+kb.Enter)
			p.await("#sign-in-problem", wrong.cause)
			p.expect("String(sessionStorage.length)", "0")
		}
		p.fill("#token", running.Server.AdminToken+kb.Enter)
		p.await("#summary", "8 alive")
	})

	t.Run("the map is grouped by rack", func(t *testing.T) {
		p := open(chromium, t, link(running))
		p.await("#racks", "rack-1 4 nodes", "rack-2 4 nodes")
		p.await("#nodes", "n0 alive rack-1", "n1 alive rack-2")
		// The demo's first rack is n0, n3, n6 and n7.
		p.do(chromedp.Focus(chromedp.CSS("#map")))
		for _, receiver := range []string{"n3", "n6", "n7", "n1"} {
			p.do(chromedp.KeyEvent(kb.ArrowRight))
			p.await("#map-tooltip", "n0 → "+receiver)
		}
		p.await("#map-tooltip", "Mbit/s", "one way", "Limited by the uplink of rack-")
	})

	t.Run("a job is placed, with its hosts file and command", func(t *testing.T) {
		want, err := running.Client.Place(t.Context(), client.PlacementRequest{Pattern: "ring", Ranks: 16, RanksPerNode: 2})
		check(t, err)
		p := open(chromium, t, link(running))
		p.fill("#ranks", "16")
		p.fill("#ranks_per_node", "2"+kb.Enter)
		p.await("#placement", fmt.Sprintf("%.2f×", want.Gain), "16 ranks on 8 nodes", want.Hosts[0]+" 0–1", "link of "+want.Bottleneck.Link, want.Launch)
		if got := p.download("#download", placer.HostsFile); got != strings.Join(want.Hosts, "\n")+"\n" {
			t.Errorf("the hosts file is %q, want the lines %q", got, want.Hosts)
		}
		p.click("#copy")
		p.await("#copy", "Copied")
	})

	t.Run("a traffic file is placed", func(t *testing.T) {
		p := open(chromium, t, link(running))
		p.await("#pattern-summary", "Each rank")
		p.do(chromedp.Focus(chromedp.CSS("#pattern")), chromedp.KeyEvent(kb.End))
		upload(p, "src,dst,bytes\n0,1,lots\n")
		p.await("#place-problem", "Traffic file: line 2")
		upload(p, "src,dst,bytes\n0,5,1000000\n")
		p.await("#placement", "6 ranks", "All local")
	})

	t.Run("a refusal and a wrong field get the server's words", func(t *testing.T) {
		_, refusal := running.Client.Place(t.Context(), client.PlacementRequest{Pattern: "ring", Ranks: 33})
		p := open(chromium, t, link(running))
		p.fill("#ranks", "33"+kb.Enter)
		p.await("#place-problem", "Does not fit", refusal.Error())
		p.fill("#memory_per_rank", "plenty")
		p.click("#place-button")
		p.await("#place-problem", `Memory per rank: "plenty" is not a size`)
		p.expect(`document.querySelector("[aria-invalid]:focus").id`, "memory_per_rank")
	})

	t.Run("a wrong declaration is contradicted", func(t *testing.T) {
		wrong := demo.Network()
		wrong.Nodes[0].Uplink.Bandwidth = 100_000
		_, err := running.Client.Declare(t.Context(), wrong)
		check(t, err)
		open(chromium, t, link(running)).await("#contradictions", "n0 is declared as 100 Gbit/s")
	})

	t.Run("a refresh leaves typing alone, and an outage is told", func(t *testing.T) {
		p := open(chromium, t, link(running))
		p.fill("#ranks", "12")
		_, err := running.Client.Drain(t.Context(), "n5")
		check(t, err)
		p.await("#nodes", "draining")
		p.expect(`document.activeElement.id + "=" + document.activeElement.value`, "ranks=12")
		stop()
		p.await("#connection", "The server is away")
		p.await("#nodes", "n5")
	})
}

func upload(p page, text string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "traffic.csv")
	check(p.t, os.WriteFile(path, []byte(text), 0o600))
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
	p.click("#place-button")
}
