package latency

import (
	"cmp"
	"math"
	"slices"
)

const (
	// smallBranch nodes or fewer, standing alone, are more likely strays than a rack, and are tested twice as well.
	smallBranch = 3
	// mostTests between two branches end the matter, however they came out.
	mostTests = 12
	// outlierOdds is the chance that a sample misses a true neighbour.
	outlierOdds = 0.05
	// A branch tries one more sibling a wave for every so many pairs that it has tried.
	triesPerWidening = 5
	// ampleWidth siblings are tried at once when few branches are searching, as when a node joins.
	ampleWidth = 8
	// searchWindow bounds the siblings that a branch weighs in one wave.
	searchWindow = 128
)

// tally counts the pairs tried between two branches, by how they fit the draft.
type tally struct{ fitting, tooSlow, tooQuick int }

// lacking is how many more tests it takes to have wanted that fit. A sample that is too quick calls for more.
func (t tally) lacking(wanted int) int {
	return min(wanted+confirmations*t.tooQuick-t.fitting, mostTests-t.fitting-t.tooSlow-t.tooQuick)
}

func (s *treeSearch) countTests() {
	for _, sample := range s.samples {
		s.countTest(sample.A, sample.B, misfit(float64(sample.Latency), s.draft.between(sample.A, sample.B)))
	}
	for _, pair := range s.failed {
		if !s.hopeless[pair[0]] && !s.hopeless[pair[1]] {
			s.countTest(pair[0], pair[1], 0)
		}
	}
}

// countTest records a pair as a test between the two siblings where its path turns.
func (s *treeSearch) countTest(a, b int, misfit float64) {
	t := s.draft
	record := func(from, to int) {
		counts := s.tests[ordered(from, to)]
		switch limit := strayDeviations * t.strayNoise(); {
		case misfit > limit:
			counts.tooSlow++
		case misfit < -limit:
			counts.tooQuick++
		default:
			counts.fitting++
		}
		s.tests[ordered(from, to)] = counts
	}
	branchA, branchB := t.branches(a, b)
	record(branchA, branchB)
	s.tried[branchA]++
	s.tried[branchB]++
	if t.parent[a] == branchA {
		record(a, branchB)
	}
	if t.parent[b] == branchB {
		record(b, branchA)
	}
}

// search is a branch and the others that it may yet belong to, the likeliest first, once for each test lacking.
type search struct {
	branch int
	others []int
}

// searchBranches tests each branch against its larger siblings, and each slow host against its uncles.
func (s *treeSearch) searchBranches() {
	t := s.draft
	var searches []search
	consider := func(branch int, others []int, wanted int) {
		if ranked := s.rank(branch, others, wanted); len(ranked) > 0 {
			searches = append(searches, search{branch, ranked})
		}
	}
	for _, vertex := range t.topDown {
		if t.isRack(vertex) {
			continue
		}
		branches := slices.Clone(t.children[vertex])
		slices.SortStableFunc(branches, func(a, b int) int { return len(s.members[b]) - len(s.members[a]) })
		for i, branch := range branches {
			wanted := confirmations
			if len(s.members[branch]) <= smallBranch {
				wanted *= 2
			}
			consider(branch, branches[:i], wanted)
			for _, child := range t.children[branch] {
				if child < t.nodes && t.isSlow(child) {
					consider(child, branches, 1)
				}
			}
		}
	}
	for _, found := range searches {
		// Trying one sibling at a time costs the fewest pairs, but the most waves.
		width := max(1+s.tried[found.branch]/triesPerWidening, len(s.members[found.branch])/2, min(ampleWidth, s.nodes/2/len(searches)))
		for _, other := range found.others[:min(width, len(found.others))] {
			retry(func() bool { return s.add(s.anyOf(s.members[found.branch]), s.anyOf(s.members[other])) })
		}
	}
}

func (s *treeSearch) rank(branch int, others []int, wanted int) []int {
	t := s.draft
	type candidate struct {
		other int
		odds  float64
	}
	var candidates []candidate
	for _, other := range others {
		if len(candidates) >= searchWindow {
			break
		}
		if other == t.parent[branch] {
			continue
		}
		counts := s.tests[ordered(branch, other)]
		untried := len(s.members[branch])*len(s.members[other]) - counts.fitting - counts.tooSlow - counts.tooQuick
		// Parts of one rack are equally far from the switch above.
		gap := misfit(t.uplink[branch]+t.reach[branch]+resolution, t.uplink[other]+t.reach[other])
		odds := float64(len(s.members[other])) * square(trust(gap, 2*t.strayNoise()))
		odds *= math.Pow(outlierOdds, float64(counts.fitting-confirmations*counts.tooQuick))
		for range min(counts.lacking(wanted), untried) {
			candidates = append(candidates, candidate{other, odds})
			odds *= outlierOdds
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.odds, x.odds) })
	ranked := make([]int, len(candidates))
	for i, c := range candidates {
		ranked[i] = c.other
	}
	return ranked
}
