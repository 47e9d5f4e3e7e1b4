//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

var (
	shareTable = &table{
		"All of Huddle's traffic after the first discovery, as a share of each link's busier direction, over whole cycles of checks. " +
			"Figures are median / worst.",
		[]string{"Over", "Cycles", "Host links", "Uplinks", "A probe's CPU, of a core", "Its resident memory"},
	}
	idleTable = &table{
		"A probe without bandwidth tests (latency-only mode), after a full discovery. Figures are median / worst.",
		[]string{"Over", "Sent and received", "CPU, of a core", "Resident memory"},
	}
)

// usage is what the links and the probes have used by some moment.
type usage struct {
	at    time.Time
	links map[string]lab.Counters
	// cpu and resident are in the order of the hosts.
	cpu      []time.Duration
	resident []float64
}

func readUsage(s *lab.Server) (u usage, err error) {
	u.at = time.Now()
	if u.links, err = s.Counters(); err != nil {
		return u, err
	}
	for _, host := range s.Hosts {
		process, err := procfs.NewProc(s.Probes[host].Pid)
		if err != nil {
			return u, err
		}
		status, statusErr := process.NewStatus()
		stat, statErr := process.Stat()
		if err := errors.Join(statusErr, statErr); err != nil {
			return u, err
		}
		u.cpu, u.resident = append(u.cpu, time.Duration(stat.CPUTime()*float64(time.Second))), append(u.resident, float64(status.VmRSS)/float64(cluster.MiB))
	}
	return u, nil
}

// probeCells returns the probes' share of a core since an earlier moment, and their memory now.
func (u usage) probeCells(earlier usage) []string {
	var shares []float64
	for i := range u.cpu {
		shares = append(shares, 100*(u.cpu[i]-earlier.cpu[i]).Seconds()/u.at.Sub(earlier.at).Seconds())
	}
	return []string{spread(shares, "%"), spread(u.resident, "MiB")}
}

// rates returns a link's bytes a second in each direction since an earlier moment.
func (u usage) rates(earlier usage, link string) (up, down float64) {
	seconds := u.at.Sub(earlier.at).Seconds()
	return float64(u.links[link].Up-earlier.links[link].Up) / seconds, float64(u.links[link].Down-earlier.links[link].Down) / seconds
}

func spread(figures []float64, unit string) string {
	return fmt.Sprintf("%.3g / %.3g %s", harness.Median(figures), slices.Max(figures), unit)
}

func linkShare(ctx context.Context, b bench, seed int) (cells []string, err error) {
	err = b.WithDiscovered(b.plain(seed), func(s *lab.Server) error {
		first, err := readUsage(s)
		if err != nil {
			return err
		}
		// Tests come in bursts, so a window that ended at any other moment would flatter or wrong them.
		cycles := 0
		for ; time.Since(first.at) < b.window; cycles++ {
			if err := awaitCheck(ctx, s); err != nil {
				return err
			}
		}
		last, err := readUsage(s)
		if err != nil {
			return err
		}
		var hosts, uplinks []float64
		for link := range last.links {
			up, down := last.rates(first, link)
			share := 100 * max(up, down) * 8 / 1e6 / float64(s.Rate(link))
			if slices.Contains(s.Hosts, link) {
				hosts = append(hosts, share)
			} else {
				uplinks = append(uplinks, share)
			}
		}
		cells = append([]string{since(first.at), fmt.Sprint(cycles), spread(hosts, "%"), spread(uplinks, "%")}, last.probeCells(first)...)
		return nil
	})
	return cells, err
}

// awaitCheck returns when the next round of bandwidth tests has ended.
func awaitCheck(ctx context.Context, s *lab.Server) error {
	before, err := s.API.Discovery(ctx)
	if err != nil {
		return err
	}
	return lab.Await(changePatience, func() error {
		now, err := s.API.Discovery(ctx)
		if err == nil && (now.SentBytes == before.SentBytes || now.Step != "") {
			return errors.New("no check of the links has ended")
		}
		return err
	})
}

func idleProbe(ctx context.Context, b bench, seed int) (cells []string, err error) {
	err = b.WithDiscovered(b.plain(seed), func(s *lab.Server) error {
		if _, err := s.API.SetProbeMode(ctx, client.ProbeLatencyOnly); err != nil {
			return err
		}
		first, firstErr := readUsage(s)
		time.Sleep(b.window)
		last, lastErr := readUsage(s)
		if err := errors.Join(firstErr, lastErr); err != nil {
			return err
		}
		var traffic []float64
		for _, host := range s.Hosts {
			up, down := last.rates(first, host)
			traffic = append(traffic, (up+down)/1000)
		}
		cells = append([]string{since(first.at), spread(traffic, "kB/s")}, last.probeCells(first)...)
		return nil
	})
	return cells, err
}
