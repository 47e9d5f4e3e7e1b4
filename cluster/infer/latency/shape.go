package latency

import (
	"math"
	"math/rand/v2"
)

const (
	// A tree is in doubt when doubtfulShare of the samples are quicker than it
	// allows, by a ratio and by more microseconds than scheduling explains.
	doubtfulShare, doubtfulRatio, doubtfulGap = 0.03, 1.1, 100
	// Where a quarter of the samples are under oneRoom microseconds, latency comes from switches and hosts, not from distance.
	oneRoom = 150
	// A wide-area network has a quarter above this many microseconds, and more spread than timer jitter gives.
	wideAreaLatency, wideAreaSpread = 2500, 2.5
	// A tree with under tightNoise gets the benefit of the doubt. One with shapelessNoise describes nothing.
	tightNoise, shapelessNoise = 0.1, 0.3
	// fewestToCompare nodes are needed for held-out samples to tell the two models apart.
	fewestToCompare = 12
	folds           = 8
	enoughHeldOut   = 400
	// Positions must cut a tree's error to this share and, inside a site, by so many standard errors.
	positionsMargin, positionsCertainty = 0.85, 4
	// worstMisfit caps what one outlier adds to a model's error.
	worstMisfit = 1
)

// needsPositions reports whether the samples have a geometry that the draft tree misses.
func needsPositions(draft *tree, edges []edge) bool {
	var tooQuick float64
	for _, e := range edges {
		if draft.between(e.a, e.b) > max(e.latency*doubtfulRatio, e.latency+doubtfulGap) {
			tooQuick++
		}
	}
	if tooQuick <= doubtfulShare*float64(len(edges)) {
		return false
	}
	latencies := latenciesOf(edges)
	wideArea := quantile(latencies, 0.75) >= max(wideAreaLatency, wideAreaSpread*quantile(latencies, 0.05))
	if !wideArea && quantile(latencies, 0.25) < oneRoom {
		return false
	}
	proven := draft.proven(edges)
	if draft.nodes < fewestToCompare || len(edges) < folds {
		return wideArea && proven.isFlat()
	}
	// Guessed switches would fit the held-out samples only for having seen them.
	fitTree := func(seen []edge) *tree { return draftTree(draft.nodes, seen) }
	tight := !proven.isFlat() && draft.noise < tightNoise
	if tight && proven == draft {
		fitTree = func(seen []edge) *tree {
			same := newTree(draft.nodes, draft.parent)
			same.fitUplinks(seen)
			return same
		}
	}
	var treeError, gain, gainSquares float64
	for _, errors := range heldOutErrors(draft.nodes, edges, fitTree) {
		treeError += errors.tree
		gain += errors.tree - errors.atlas
		gainSquares += square(errors.tree - errors.atlas)
	}
	if wideArea {
		return gain > (1-positionsMargin)*treeError || gain > 0 && !tight || draft.noise > shapelessNoise
	}
	return gain > (1-positionsMargin)*treeError && gain > positionsCertainty*math.Sqrt(gainSquares)
}

type modelErrors struct{ tree, atlas float64 }

// heldOutErrors fits both models without some samples, and returns their errors on each of those.
func heldOutErrors(nodes int, edges []edge, fitTree func([]edge) *tree) []modelErrors {
	order := rand.New(rand.NewPCG(0, 0)).Perm(len(edges))
	var errors []modelErrors
	for fold := 0; fold < folds && len(errors) < enoughHeldOut; fold++ {
		var seen, held []edge
		for i, e := range edges {
			if order[i]%folds == fold && len(held) < 2*enoughHeldOut {
				held = append(held, e)
			} else {
				seen = append(seen, e)
			}
		}
		tree, atlas := fitTree(seen), newAtlas(nodes, seen, 1)
		detours := findDetours(tree, seen)
		for _, e := range held {
			errors = append(errors, modelErrors{
				tree:  min(math.Abs(misfit(e.latency, detours.estimate(tree, e.a, e.b))), worstMisfit),
				atlas: min(math.Abs(misfit(e.latency, atlas.estimate(e.a, e.b))), worstMisfit),
			})
		}
	}
	return errors
}
