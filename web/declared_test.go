package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/web/webtest"
)

const heatMap = "From row to column"

func pair(from, to string, latency cluster.Microseconds, bandwidth cluster.Mbps) cluster.Pair {
	return cluster.Pair{Ends: cluster.Ends{From: from, To: to}, Link: cluster.Link{Latency: latency, Bandwidth: bandwidth}}
}

func TestDeclaredNetworks(t *testing.T) {
	t.Parallel()
	s := startSite(t, cluster.Cluster{})
	show := func(t *testing.T, network cluster.Cluster) page {
		t.Helper()
		_, err := s.Client.Declare(t.Context(), network)
		check(t, err)
		p := s.open(t, "network")
		p.point(heatMap, kb.ArrowRight)
		return p
	}

	t.Run("markup stays text", func(t *testing.T) {
		const rack, label = "<marquee>%2F?#", "<script>alert(2)</script>"
		p := show(t, cluster.Cluster{
			Switches: []cluster.Switch{{Name: rack}},
			Nodes: []cluster.Node{
				{Name: markup, CPUs: 1, Labels: map[string]string{"note": label}, Uplink: webtest.Uplink(rack, 100)},
				{Name: "plain", CPUs: 1, Uplink: webtest.Uplink(rack, 1000)},
			},
		})
		p.point(heatMap, kb.ArrowRight, "uplink of "+markup)
		p.do(chromedp.KeyEvent(kb.Enter))
		p.await("main", markup+" Node under "+rack, label)
		p.expectNoMarkup()
		p.press(rack)
		p.await("h1", rack)
		for _, view := range []struct{ route, text string }{
			{"overview", "link of " + markup + " is slow"}, {"nodes", label}, {"place?source=ring&ranks=2&placed=1", "Bottleneck " + markup},
		} {
			p.visit(view.route).await("main", view.text)
			p.expectNoMarkup()
		}
	})

	t.Run("pairs are directed, and those without a figure are not zero", func(t *testing.T) {
		p := show(t, cluster.Cluster{
			Nodes:       []cluster.Node{{Name: "a", CPUs: 1}, {Name: "b", CPUs: 1}, {Name: "c", CPUs: 1}, {Name: "d", CPUs: 1}},
			Links:       []cluster.Pair{pair("a", "b", 1500, 9400), pair("b", "a", 1500, 700), pair("d", "b", 1500, 50)},
			Unreachable: []cluster.Ends{{From: "d", To: "a"}},
		})
		p.await(".legend", "50 Mbit/s 9.4 Gbit/s declared unknown unreachable")
		p.point(heatMap, kb.ArrowRight, "a → b 9.4 Gbit/s 1.5 ms one way, declared")
		p.point(heatMap, kb.ArrowRight, "a → c Unknown")
		p.point(heatMap, kb.ArrowRight, "a → d Unreachable")
		p.point(heatMap, kb.ArrowDown, "b → d 50 Mbit/s")
		p.point(heatMap, strings.Repeat(kb.ArrowLeft, 3), "b → a 700 Mbit/s")
		p.visit("overview").await(cardNamed("Needs attention"), "cannot reach")
	})

	t.Run("a modelled pair is told from a listed one, and is what placement believes", func(t *testing.T) {
		at := func(name string, x float64) cluster.Node {
			return cluster.Node{Name: name, CPUs: 1, Position: &cluster.Position{Coordinates: []float64{x, 0}, Height: 50}}
		}
		sites := cluster.Cluster{
			Nodes: []cluster.Node{at("a", 0), at("b", 100), at("c", 400), at("d", 9000)},
			Links: []cluster.Pair{pair("a", "b", 200, 900), pair("b", "c", 400, 500), pair("c", "d", 8700, 20)},
		}
		network, err := cluster.NewNetwork(sites)
		check(t, err)
		p := show(t, sites)
		p.point(heatMap, kb.ArrowRight+kb.ArrowRight, "a → c "+network.Path(0, 2).Bandwidth.String()+" 500 µs one way, inferred")
		p.press("Latency")
		p.await(".legend", "200 µs 9.1 ms inferred")
	})

	t.Run("a deep tree of more than one page keeps its slow node in sight", func(t *testing.T) {
		p := show(t, webtest.Tree(1024))
		const cellsPerPod, shiftStride = 64, 10
		shifted := chromedp.KeyModifiers(kb.ModifierShift)
		p.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, cellsPerPod/shiftStride+1), shifted))
		p.await(".tooltip", "10 Gbit/s 30 µs one way", "uplink of pod")
		p.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 3*cellsPerPod/shiftStride), shifted))
		p.await(".tooltip", "n0 → n1023 1 Gbit/s")
		p.visit("overview").await("main", "1,024 declared", "The link of n1023 is slow 1 Gbit/s, where its neighbours have 100 Gbit/s")
		p.visit("nodes").press("Next page")
		p.await("table", "n100 declared")
		p.fill("[type=search]", "n1023")
		p.await("table", "n1023 declared rack31")
	})
}
