package latency

import "math/rand/v2"

const (
	// smallCluster is the most nodes for which every pair is measured.
	smallCluster = 40
	// waveLoad is the most pairs of one wave that a node takes part in.
	waveLoad = 64
	// A node is left alone once this many of its pairs have failed, and more than have worked.
	hopelessFailures = 8
	// partnerTries is how many random partners are tried before giving up on a pair.
	partnerTries = 16
)

// Choose returns one wave of unmeasured pairs, those that tell most first. It
// returns none once the shape is settled or nodes*perNode pairs are spent,
// except that a cluster of up to 40 nodes is measured in full, and a node with
// under perNode pairs of its own is still placed. Failed pairs count as spent,
// and are not asked for again.
func Choose(model *Model, failed [][2]int, perNode int, seed uint64) [][2]int {
	w := newWave(model, failed, perNode, seed)
	switch {
	case model.nodes <= smallCluster:
		for a := range model.nodes {
			for b := range a {
				w.add(a, b)
			}
		}
	case model.Shape == Pairs:
		w.probePositions()
	default:
		w.probeTree()
	}
	return w.pairs
}

// wave collects pairs within the limits of budget and load.
type wave struct {
	*Model
	random   *rand.Rand
	perNode  int
	left     int // pairs that the budget still allows
	pairs    [][2]int
	failed   [][2]int
	asked    map[[2]int]bool // failed, or in this wave
	load     []int           // by node: pairs in this wave
	degree   []int           // by node: samples, and pairs in this wave
	hopeless []bool
}

func newWave(m *Model, failed [][2]int, perNode int, seed uint64) *wave {
	w := &wave{
		Model: m, perNode: min(perNode, m.nodes), asked: map[[2]int]bool{},
		// Equal seeds give other draws as samples arrive.
		random: rand.New(rand.NewPCG(seed, uint64(len(m.samples)+len(failed)))),
		load:   make([]int, m.nodes), degree: make([]int, m.nodes), hopeless: make([]bool, m.nodes),
	}
	for _, s := range m.samples {
		w.degree[s.A]++
		w.degree[s.B]++
	}
	failures := make([]int, m.nodes)
	for _, pair := range failed {
		if a, b := pair[0], pair[1]; isPair(m.nodes, a, b) && w.isNew(a, b) {
			w.asked[ordered(a, b)], w.failed = true, append(w.failed, pair)
			failures[a]++
			failures[b]++
		}
	}
	w.left = m.nodes*w.perNode - len(m.samples) - len(w.failed)
	if m.nodes <= smallCluster {
		w.left = m.nodes * m.nodes
		return w
	}
	for node, count := range failures {
		w.hopeless[node] = count >= hopelessFailures && count > w.degree[node]
	}
	return w
}

func ordered(a, b int) [2]int { return [2]int{min(a, b), max(a, b)} }

func (w *wave) isNew(a, b int) bool {
	pair := ordered(a, b)
	_, measured := w.measured(pair[0], pair[1])
	return a != b && !measured && !w.asked[pair]
}

func (w *wave) isFree(node int) bool { return w.load[node] < waveLoad && !w.hopeless[node] }

func (w *wave) isAffordable(a, b int) bool {
	return w.left > 0 || min(w.degree[a], w.degree[b]) < w.perNode
}

// add puts a pair in the wave, and reports whether it could.
func (w *wave) add(a, b int) bool {
	if !w.isAffordable(a, b) || !w.isFree(a) || !w.isFree(b) || !w.isNew(a, b) {
		return false
	}
	pair := ordered(a, b)
	w.asked[pair], w.pairs = true, append(w.pairs, pair)
	w.left--
	for _, node := range pair {
		w.load[node]++
		w.degree[node]++
	}
	return true
}

func (w *wave) anyOf(nodes []int) int { return nodes[w.random.IntN(len(nodes))] }

// retry repeats a random draw until it succeeds, but not for long.
func retry(draw func() bool) {
	for range partnerTries {
		if draw() {
			return
		}
	}
}

// topUp pairs members with each other at random until each has want in count, which it updates.
func (w *wave) topUp(members, count []int, want int) {
	pair := func(a, b int) bool {
		added := w.add(a, b)
		if added {
			count[a]++
			count[b]++
		}
		return added
	}
	for target := 1; target <= min(want, len(members)-1); target++ {
		var short []int
		for _, node := range members {
			if count[node] < target && w.isFree(node) {
				short = append(short, node)
			}
		}
		w.random.Shuffle(len(short), func(i, j int) { short[i], short[j] = short[j], short[i] })
		for i, node := range short {
			// A pair of two that are short serves both.
			if count[node] >= target || i+1 < len(short) && count[short[i+1]] < target && pair(node, short[i+1]) {
				continue
			}
			retry(func() bool { return pair(node, w.anyOf(members)) })
		}
	}
}
