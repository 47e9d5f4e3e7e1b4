package latency

import "slices"

const (
	// firstPeers are drawn at random for each node before anything is known.
	firstPeers = 4
	// flatPeers for each node find no step before a cluster is taken as flat.
	flatPeers = 8
	// confirmations is how many samples hold a node in its rack, or keep two branches apart.
	confirmations = 3
	// slowHost is how many times the usual link a host's own is when it may belong elsewhere.
	slowHost = 2
)

// treeSearch finds the pairs that could still change the draft tree.
type treeSearch struct {
	*wave
	members [][]int          // by vertex: the nodes at or under it that answer
	tests   map[[2]int]tally // by a branch and its sibling, or a node and its uncle
	tried   []int            // by vertex: the pairs tried with its siblings
}

func (w *wave) probeTree() {
	t := w.draft
	s := treeSearch{wave: w, members: make([][]int, len(t.parent)), tests: map[[2]int]tally{}, tried: make([]int, len(t.parent))}
	for node := range w.nodes {
		for vertex := node; vertex >= 0 && !w.hopeless[node]; vertex = t.parent[vertex] {
			s.members[vertex] = append(s.members[vertex], node)
		}
	}
	if t.isFlat() {
		want := flatPeers
		if len(w.samples) < w.nodes {
			want = firstPeers
		}
		w.topUp(s.members[t.root()], slices.Clone(w.degree), want)
		s.compareSlowHosts(t.root())
		return
	}
	s.countTests()
	s.searchBranches()
	s.confirmRacks()
}

func (s *treeSearch) confirmRacks() {
	t := s.draft
	var racks []int
	var reaches []float64
	for vertex := t.nodes; vertex < len(t.parent); vertex++ {
		if t.isRack(vertex) {
			racks, reaches = append(racks, vertex), append(reaches, t.reach[vertex])
		}
	}
	usual := median(reaches)
	for _, rack := range racks {
		want := confirmations
		// A rack that is much slower than the others may be several.
		if t.reach[rack] > slowHost*usual && len(s.members[rack]) > flatPeers {
			want = flatPeers
		}
		s.topUp(s.members[rack], s.tried, want)
		s.compareSlowHosts(rack)
	}
}

func (t *tree) isSlow(node int) bool { return t.uplink[node] > slowHost*t.reach[t.parent[node]] }

// compareSlowHosts measures a rack's slow hosts against each other: they may be a far rack of their own.
func (s *treeSearch) compareSlowHosts(rack int) {
	t := s.draft
	slow := slices.DeleteFunc(slices.Clone(s.members[rack]), func(node int) bool { return !t.isSlow(node) })
	if len(slow) < 2 {
		return
	}
	count := make([]int, s.nodes)
	for _, node := range slow {
		for _, sample := range s.samples[s.first[node]:s.first[node+1]] {
			if t.parent[sample.B] == rack && t.isSlow(sample.B) {
				count[node]++
				count[sample.B]++
			}
		}
	}
	s.topUp(slow, count, confirmations)
}
