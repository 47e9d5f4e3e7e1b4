package web_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/web"
)

// shifts is a plan in which each node sends to the next for a second, then to the one after, and so on.
func shifts(nodes, rounds int) client.TransferPlan {
	plan := client.TransferPlan{Algorithm: markup, Makespan: float64(rounds), LowerBound: float64(rounds) / 2}
	for round := range rounds {
		for node := range nodes {
			plan.Transfers = append(plan.Transfers, client.TransferPiece{
				Src: fmt.Sprint("n", node), Dst: fmt.Sprint("n", (node+round+1)%nodes), Bytes: 1 << 20, Start: float64(round), End: float64(round + 1),
			})
		}
	}
	return plan
}

// sweep has two policies at three levels. The second job of the second policy takes as many seconds as the level times ten.
func sweep() client.SimulationReport {
	report := client.SimulationReport{Workload: markup, Platform: "four nodes", Varied: []string{"cosched", "level"}, Notes: []string{markup}}
	for rank, policy := range []string{"gang", "local"} {
		for _, level := range []int{1, 2, 12} {
			response := float64(level * (1 + 9*rank))
			report.Results = append(report.Results, client.SimulationResult{
				SimulationSettings: client.SimulationSettings{Queue: "fcfs", Cosched: policy, Level: level},
				MeanResponse:       response / 2, CPU: &client.CPUShares{Computing: 0.5, Spinning: 0.25, Idle: 0.25},
				Jobs: []client.SimulatedJob{{Name: markup, Ranks: 1}, {Name: "long", Ranks: 4, Submit: 1, Response: response, Alone: 1}},
			})
		}
	}
	return report
}

func TestReportsOpenFromDisk(t *testing.T) {
	t.Parallel()
	chromium := startBrowser(t)
	show := func(t *testing.T, kind string, data any) page {
		t.Helper()
		var text bytes.Buffer
		check(t, web.WriteReport(&text, kind, data))
		path := filepath.Join(t.TempDir(), "report.html")
		check(t, os.WriteFile(path, text.Bytes(), 0o600))
		return open(chromium, t, "file://"+path)
	}

	t.Run("a plan of 100,000 pieces zooms, by either side", func(t *testing.T) {
		p := show(t, "transfer", shifts(500, 200))
		p.await(".tiles", "100 % over the lower bound", markup, "100,000 97.7 GiB between 500 nodes")
		p.expectNoMarkup()
		p.point("Schedule", kb.ArrowRight+kb.ArrowRight+kb.ArrowDown, "n1 → n3 1 MiB From 1 s, for 1 s At 8.39 Mbit/s")
		p.press("Zoom in")
		p.await(".tooltip", "From 75 s")
		p.press("By receiver")
		p.await(".tooltip", "→ n1")
		p.do(chromedp.Reload())
		p.point("Schedule", kb.ArrowRight, "n425 → n0 1 MiB From 74 s")
		p.point("Schedule", strings.Repeat(kb.ArrowDown, 30)+kb.Enter)
		p.await("section > header", "All nodes")
		p.do(chromedp.Reload())
		p.point("Schedule", kb.ArrowRight, "→ n18 1 MiB From 68 s")
	})

	t.Run("an empty plan says so", func(t *testing.T) {
		show(t, "transfer", client.TransferPlan{}).await(".empty", "No schedule")
	})

	t.Run("a sweep has bars, lines and each job", func(t *testing.T) {
		p := show(t, "simulation", sweep())
		p.await(cardNamed("The study"), "Workload "+markup)
		p.expectNoMarkup()
		p.await(cardNamed("Mean response time"), "gang 6 s local 60 s")
		p.point("Mean response time, by jobs a CPU", kb.ArrowRight+kb.ArrowRight+kb.ArrowDown, "local 10 s 2")
		p.point("Where the CPUs’ time went", kb.ArrowRight+kb.ArrowRight, "gang 25 % spinning")
		p.press("2")
		p.await(cardNamed("Mean response time"), "gang 1 s local 10 s")
		p.press("local")
		p.point("Each job’s response time", kb.ArrowDown+kb.ArrowDown, "long, 4 ranks 20 s")
	})

	t.Run("an unknown kind is refused", func(t *testing.T) {
		if err := web.WriteReport(io.Discard, "weather", nil); err == nil {
			t.Error("a report was written")
		}
	})
}
