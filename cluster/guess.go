package cluster

import (
	"cmp"
	"slices"
	"sort"
)

// BandwidthGuess estimates the bandwidth of an untested pair from its latency:
// it is taken to be no faster than any known pair that is as near.
type BandwidthGuess struct {
	// steps rise in latency and fall in bandwidth.
	steps []Link
	worst Link
}

// NewBandwidthGuess learns from known paths, and sorts them in place.
func NewBandwidthGuess(known []Link) BandwidthGuess {
	guess := BandwidthGuess{worst: Worst(known)}
	slices.SortFunc(known, func(a, b Link) int {
		return cmp.Or(cmp.Compare(a.Latency, b.Latency), cmp.Compare(a.Bandwidth, b.Bandwidth))
	})
	for _, link := range known {
		if link.Origin == Assumed {
			continue
		}
		if last := len(guess.steps) - 1; last >= 0 && link.Bandwidth >= guess.steps[last].Bandwidth {
			guess.steps[last].Latency = link.Latency
		} else {
			guess.steps = append(guess.steps, link)
		}
	}
	return guess
}

// At returns the path to expect at a latency.
func (g BandwidthGuess) At(latency Microseconds) Link {
	if len(g.steps) == 0 {
		return Link{Latency: latency, Bandwidth: g.worst.Bandwidth, Origin: Assumed}
	}
	step := sort.Search(len(g.steps)-1, func(i int) bool { return g.steps[i].Latency >= latency })
	return Link{Latency: latency, Bandwidth: g.steps[step].Bandwidth, Origin: Inferred}
}
