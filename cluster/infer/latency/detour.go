package latency

import "math"

// detourSamples are the fewest that can show a detour.
const detourSamples = 5

// detours holds, for pairs of sibling switches, the factor by which the route
// between them clearly differs from the sum of their uplinks.
type detours map[[2]int]float64

func findDetours(t *tree, edges []edge) detours {
	misfits := map[[2]int][]float64{}
	for _, e := range edges {
		if a, b := t.branches(e.a, e.b); min(a, b) >= t.nodes {
			misfits[ordered(a, b)] = append(misfits[ordered(a, b)], misfit(e.latency, t.between(e.a, e.b)))
		}
	}
	found := detours{}
	for siblings, values := range misfits {
		middle := median(values)
		uncertainty := max(deviation(values, middle), leastStrayNoise) / math.Sqrt(float64(len(values)))
		if len(values) >= detourSamples && math.Abs(middle) > strayDeviations*uncertainty {
			found[siblings] = math.Exp(middle)
		}
	}
	return found
}

func (d detours) estimate(t *tree, a, b int) float64 {
	latency := max(t.between(a, b), 0)
	if factor, found := d[ordered(t.branches(a, b))]; found {
		return latency * factor
	}
	return latency
}
