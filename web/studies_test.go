package web_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp/kb"
	"golang.org/x/text/encoding/unicode"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

func TestTransfersAndSimulations(t *testing.T) {
	t.Parallel()
	s := startSite(t, cluster.Cluster{})

	t.Run("a new transfer appears, and opens as a chart", func(t *testing.T) {
		p := s.open(t, "transfers")
		p.await(".empty", "No transfers yet")
		_, err := s.Client.SubmitTransfer(t.Context(), client.TransferRequest{Name: markup, BandwidthMbps: 8, Transfers: []client.TransferRow{
			{Src: "a", Dst: markup, Bytes: 2e6}, {Src: "b", Dst: markup, Bytes: 1e6},
		}})
		check(t, err)
		p.press(markup)
		p.await(".tiles", "Ends after 3 s at the lower bound")
		p.point("Schedule", kb.ArrowRight, "a → "+markup, "At 8 Mbit/s")
		p.expectNoMarkup()
	})

	t.Run("a sweep is started, and ends in plots", func(t *testing.T) {
		p := s.open(t, "simulations")
		p.fill(named("level"), "1, two"+kb.Enter)
		p.await("form", "“two” is not a number")
		p.fill(named("level"), "1, 2")
		p.fill(named("cosched"), "gang best"+kb.Enter)
		p.await("form", "Coscheduling:", "best")
		p.fill(named("cosched"), "gang local")
		p.fill(named("ranks"), "4")
		p.fill(named("name"), markup+kb.Enter)
		p.await("h1", markup)
		p.await(cardNamed("All results"), "gang 1", "gang 2", "local 1", "local 2")
		p.point("Mean response time, by jobs a CPU", kb.ArrowDown+kb.ArrowDown, "local")
		p.expectNoMarkup()
	})

	t.Run("a log is uploaded", func(t *testing.T) {
		p := s.open(t, "simulations?source=workload")
		savedByWindows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
			"; MaxProcs: 4\n1 0 0 100 4 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1\n2 0 0 20 4 -1 -1 4 20 -1 1 1 1 1 1 1 -1 -1\n")
		check(t, err)
		p.upload(named("workload"), savedByWindows)
		p.press("Start")
		p.await(cardNamed("Mean response time"), "fcfs 110 s")
		p.await(cardNamed("Bounded slowdown"), "fcfs 3.5")
		p.await(cardNamed("Each job’s response time"), "waits has started")
	})

	t.Run("a trace is uploaded as an archive", func(t *testing.T) {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		check(t, errors.Join(archive.AddFS(fstest.MapFS{"index.txt": {Data: []byte("rank-0.txt")}, "rank-0.txt": {Data: []byte("0 compute 7e9")}}), archive.Close(), zipped.Close()))
		p := s.open(t, "simulations?source=trace")
		p.upload(named("trace"), packed.String())
		p.press("Start")
		p.await(cardNamed("All results"), "gang 7 s")
	})

	t.Run("a long study shows its progress, and is cancelled", func(t *testing.T) {
		long, err := s.Client.Simulate(t.Context(), client.SimulationRequest{Pattern: []string{"alltoall"}, Ranks: 64, Steps: 1000, Load: []float64{0, 0.1, 0.2, 0.3, 0.4, 0.5}})
		check(t, err)
		p := s.open(t, "simulations/"+long.ID)
		p.await("main", "running", "%")
		p.press("Cancel")
		p.await("main .status", "cancelled")
	})
}
