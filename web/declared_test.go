package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/cluster"
)

func uplink(to string, bandwidth cluster.Mbps) *cluster.Uplink {
	return &cluster.Uplink{To: to, Link: cluster.Link{Latency: 5, Bandwidth: bandwidth}}
}

// largeTree has 1,024 nodes, dealt to 32 racks in 4 pods. The last node has a slow port.
func largeTree() cluster.Cluster {
	const pods, racks, nodes = 4, 32, 1024
	tree := cluster.Cluster{Switches: []cluster.Switch{{Name: "core"}}}
	for pod := range pods {
		tree.Switches = append(tree.Switches, cluster.Switch{Name: fmt.Sprint("pod", pod), Uplink: uplink("core", 10_000)})
	}
	for rack := range racks {
		tree.Switches = append(tree.Switches, cluster.Switch{Name: fmt.Sprint("rack", rack), Uplink: uplink(fmt.Sprint("pod", rack%pods), 40_000)})
	}
	for node := range nodes {
		tree.Nodes = append(tree.Nodes, cluster.Node{Name: fmt.Sprint("n", node), CPUs: 1, Uplink: uplink(fmt.Sprint("rack", node%racks), 100_000)})
	}
	tree.Nodes[nodes-1].Uplink.Bandwidth = 1000
	return tree
}

func TestDashboardOfDeclaredNetworks(t *testing.T) {
	chromium := startBrowser(t)
	running, _ := startDemo(t, cluster.Cluster{})
	show := func(t *testing.T, network cluster.Cluster) page {
		t.Helper()
		_, err := running.Client.Declare(t.Context(), network)
		check(t, err)
		p := open(chromium, t, link(running))
		p.do(chromedp.WaitVisible(chromedp.CSS("#map")), chromedp.Focus(chromedp.CSS("#map")))
		return p
	}

	t.Run("an empty cluster says what to do", func(t *testing.T) {
		open(chromium, t, link(running)).await(".empty", "Start a probe", "huddle probe --join-file")
	})

	t.Run("markup stays text", func(t *testing.T) {
		const name, rack, label = "<img/src=x/onerror=alert(1)>", "<marquee>", "<script>alert(2)</script>"
		p := show(t, cluster.Cluster{
			Switches: []cluster.Switch{{Name: rack}},
			Nodes: []cluster.Node{
				{Name: name, CPUs: 1, Labels: map[string]string{"note": label}, Uplink: uplink(rack, 100)},
				{Name: "plain", CPUs: 1, Uplink: uplink(rack, 1000)},
			},
		})
		p.await("#nodes", name, rack, label)
		p.await("#racks", rack)
		p.do(chromedp.KeyEvent(kb.ArrowRight))
		p.await("#map-tooltip", "uplink of "+name)
		p.click("#place-button")
		p.await("#ranks-by-rack", name, rack)
		p.await("#bottleneck", name)
		p.expect(`String(document.querySelectorAll("main :is(img, marquee, script)").length)`, "0")
	})

	t.Run("pairs are directed, and those without a figure are not zero", func(t *testing.T) {
		pair := func(from, to string, bandwidth cluster.Mbps) cluster.Pair {
			return cluster.Pair{Ends: cluster.Ends{From: from, To: to}, Link: cluster.Link{Latency: 1500, Bandwidth: bandwidth}}
		}
		p := show(t, cluster.Cluster{
			Nodes:       []cluster.Node{{Name: "a", CPUs: 1}, {Name: "b", CPUs: 1}, {Name: "c", CPUs: 1}, {Name: "d", CPUs: 1}},
			Links:       []cluster.Pair{pair("a", "b", 9400), pair("b", "a", 700), pair("d", "b", 50)},
			Unreachable: []cluster.Ends{{From: "d", To: "a"}},
		})
		p.await("#legend", "50 Mbit/s 9.4 Gbit/s not measured unreachable")
		for _, step := range []struct{ keys, tooltip string }{
			{kb.ArrowRight, "a → b 9.4 Gbit/s 1.5 ms one way, declared"},
			{kb.ArrowRight, "a → c Not measured"},
			{kb.ArrowRight, "a → d Unreachable"},
			{kb.ArrowDown, "b → d 50 Mbit/s"},
			{strings.Repeat(kb.ArrowLeft, 3), "b → a 700 Mbit/s"},
		} {
			p.do(chromedp.KeyEvent(step.keys))
			p.await("#map-tooltip", step.tooltip)
		}
	})

	t.Run("a deep tree of more than one page keeps its slow node in sight", func(t *testing.T) {
		p := show(t, largeTree())
		p.await("#summary", "1,024 declared")
		const cellsPerPod, shiftStride = 64, 10
		shifted := chromedp.KeyModifiers(kb.ModifierShift)
		p.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, cellsPerPod/shiftStride+1), shifted))
		p.await("#map-tooltip", "10 Gbit/s 30 µs one way", "uplink of pod")
		p.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 3*cellsPerPod/shiftStride), shifted))
		p.await("#map-tooltip", "n0 → n1023 1 Gbit/s")
		p.fill("#node-filter", "n1023")
		p.await("#nodes", "n1023 declared rack31")
	})
}
