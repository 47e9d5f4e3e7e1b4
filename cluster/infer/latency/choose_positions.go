package latency

import (
	"cmp"
	"math"
	"slices"
)

const (
	// anchorPeers, drawn at random, give a node the rough place that choosing starts from.
	anchorPeers = 10
	// Each node weighs so many of its nearest nodes, and so many others at random.
	nearCandidates, farCandidates = 12, 24
	// positionWaves of equal size would spend the whole budget.
	positionWaves = 8
	// A node takes part in up to this many times its share of a wave, so that no hard node takes all.
	unevenLoad = 1.5
	// leastRoughness keeps an order among pairs where the samples fit exactly.
	leastRoughness = 0.01
)

// probePositions measures the pairs whose estimates are least sure.
func (w *wave) probePositions() {
	var nodes []int
	for node := range w.nodes {
		if !w.hopeless[node] {
			nodes = append(nodes, node)
		}
	}
	w.topUp(nodes, slices.Clone(w.degree), min(w.perNode, anchorPeers))
	if len(w.pairs) > w.nodes/2 {
		return
	}
	share := math.Ceil(float64(w.perNode) / positionWaves)
	for _, d := range w.doubts(nodes) {
		if len(w.pairs) >= int(share)*w.nodes {
			return
		}
		if float64(max(w.load[d.a], w.load[d.b])) < 2*unevenLoad*share {
			w.add(d.a, d.b)
		}
	}
}

type doubt struct {
	a, b int
	size float64
}

// doubts lists unmeasured pairs, the least sure first: those between nodes
// that fit badly or have few samples, with no sample nearby to borrow from.
func (w *wave) doubts(nodes []int) []doubt {
	roughness := make([]float64, w.nodes)
	for node, errors := range w.atlas.errors {
		for _, e := range errors {
			roughness[node] += min(math.Abs(e.misfit), worstMisfit/2.0) / float64(len(errors))
		}
	}
	var doubts []doubt
	var loans []loan
	consider := func(a, b int) {
		if !w.isAffordable(a, b) || !w.isNew(a, b) {
			return
		}
		known := noCorrectionWeight
		loans = w.atlas.borrow(loans[:0], a, b)
		for _, l := range loans {
			known += l.weight
		}
		scarcity := 1/float64(w.degree[a]+1) + 1/float64(w.degree[b]+1)
		doubts = append(doubts, doubt{a, b, (leastRoughness + roughness[a] + roughness[b]) * math.Sqrt(scarcity/known)})
	}
	nearest := w.atlas.embeddings[0].nearest(nearCandidates)
	for _, node := range nodes {
		for _, near := range nearest[node] {
			consider(node, near.node)
		}
		for range farCandidates {
			consider(node, w.anyOf(nodes))
		}
	}
	slices.SortFunc(doubts, func(x, y doubt) int { return cmp.Compare(y.size, x.size) })
	return doubts
}
