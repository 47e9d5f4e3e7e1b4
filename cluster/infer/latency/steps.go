package latency

import (
	"math"
	"slices"
)

const (
	// leastStep is the least ratio between the latencies of two levels of a tree.
	leastStep = 1.2
	// clearDeviations is how far apart two bands of latency are when noise cannot explain the gap.
	clearDeviations = 3.5
	// quartileDeviations is the distance between a normal distribution's quartiles.
	quartileDeviations = 1.349
)

// step is a place to cut the samples into near and far.
type step struct {
	near, far float64 // the usual latency just below and just above
	threshold float64
	clear     bool // the two sides are further apart than their own spread explains
}

// newStep puts the threshold halfway, or nearer the far band where that is the narrower.
func newStep(near, far band, isClear bool) step {
	const leastMargin, mostMargin = 0.25, 0.5
	margin := min(max(far.spread()/(far.spread()+near.spread()), leastMargin), mostMargin)
	return step{
		near: math.Exp(near.middle()), far: math.Exp(far.middle()), clear: isClear,
		threshold: math.Exp(far.middle() - margin*(far.middle()-near.middle())),
	}
}

// band is a run of sorted log latencies.
type band []float64

func (b band) middle() float64 { return b[len(b)/2] }

func (b band) spread() float64 {
	return max((b[len(b)*3/4]-b[len(b)/4])/quartileDeviations, leastNoise)
}

// findSteps lists the steps among edges sorted by latency: the clear ones from the lowest up, then the rest.
func findSteps(edges []edge) []step {
	if len(edges) == 0 {
		return nil
	}
	logs := make(band, len(edges))
	for i, e := range edges {
		logs[i] = math.Log(e.latency)
	}
	bands := logs.split()
	var unclear []step
	for i := 1; i < len(bands); i++ {
		unclear = append(unclear, newStep(bands[i-1], bands[i], false))
	}
	bands = joinBlurred(bands)
	var steps []step
	for i := 1; i < len(bands); i++ {
		steps = append(steps, newStep(bands[i-1], bands[i], true))
	}
	return append(steps, unclear...)
}

// split halves the band where that removes most variance, for as long as the halves are a step apart.
func (b band) split() []band {
	var total, below, most float64
	for _, value := range b {
		total += value
	}
	cut := 0
	for i := 1; i < len(b); i++ {
		below += b[i-1]
		lower, upper := float64(i), float64(len(b)-i)
		if removed := lower * upper * square((total-below)/upper-below/lower); removed > most {
			cut, most = i, removed
		}
	}
	if cut == 0 || b[cut:].middle()-b[:cut].middle() < math.Log(leastStep) {
		return []band{b}
	}
	return append(b[:cut].split(), b[cut:].split()...)
}

// joinBlurred joins neighbouring bands, the least distinct first, until every gap is clear.
func joinBlurred(bands []band) []band {
	for {
		weakest, least := 0, clearDeviations
		for i := 1; i < len(bands); i++ {
			// Slow hosts widen the near band more than they blur the step.
			gap := (bands[i].middle() - bands[i-1].middle()) / max(bands[i].spread(), bands[i-1].spread()/2)
			if gap < least {
				weakest, least = i, gap
			}
		}
		if weakest == 0 {
			return bands
		}
		// The bands are adjacent parts of one array.
		bands[weakest-1] = bands[weakest-1][:len(bands[weakest-1])+len(bands[weakest])]
		bands = slices.Delete(bands, weakest, weakest+1)
	}
}
