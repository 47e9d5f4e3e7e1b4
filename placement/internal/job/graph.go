package job

// Volume is an amount of traffic.
type Volume struct {
	Messages, Bytes float64
}

// Plus adds two volumes.
func (v Volume) Plus(other Volume) Volume {
	return Volume{Messages: v.Messages + other.Messages, Bytes: v.Bytes + other.Bytes}
}

// Times scales a volume.
func (v Volume) Times(factor float64) Volume {
	return Volume{Messages: float64(v.Messages * factor), Bytes: float64(v.Bytes * factor)}
}

// Arc is the traffic between a rank and one peer.
type Arc struct {
	Peer    int32
	Out, In Volume
}

// Both is the traffic of the two directions together.
func (a *Arc) Both() Volume { return a.Out.Plus(a.In) }

// Graph has an arc at each end of every pair of ranks that talk.
type Graph struct {
	// Start[rank] is where the rank's arcs begin; a last entry ends them.
	Start []int32
	Arcs  []Arc
}

// Ranks counts the vertices.
func (g *Graph) Ranks() int { return len(g.Start) - 1 }

// Of returns a rank's arcs.
func (g *Graph) Of(rank int32) []Arc { return g.Arcs[g.Start[rank]:g.Start[rank+1]] }

type addFlow func(src, dst int32, volume Volume)

// build merges the flows that each lists, which it does twice, into a graph.
func build(ranks int, each func(addFlow)) *Graph {
	counts := func(src, dst int32, volume Volume) bool { return src != dst && volume != Volume{} }
	end := make([]int32, ranks+1)
	each(func(src, dst int32, volume Volume) {
		if counts(src, dst, volume) {
			end[src+1]++
			end[dst+1]++
		}
	})
	for rank := range ranks {
		end[rank+1] += end[rank]
	}
	// A half is one end of a flow: the peer, and the flow's number, inverted at its receiver.
	type half struct{ peer, flow int32 }
	halves, volumes := make([]half, end[ranks]), make([]Volume, 0, end[ranks]/2)
	each(func(src, dst int32, volume Volume) {
		if counts(src, dst, volume) {
			flow := int32(len(volumes))
			volumes = append(volumes, volume)
			halves[end[src]], halves[end[dst]] = half{dst, flow}, half{src, ^flow}
			end[src]++
			end[dst]++
		}
	})

	g := &Graph{Start: make([]int32, ranks+1)}
	slot := make([]int32, ranks) // one past the latest arc to each peer
	var begin, arcs int32
	for rank := range ranks {
		for i := begin; i < end[rank]; i++ {
			if peer := halves[i].peer; slot[peer] <= g.Start[rank] {
				arcs++
				slot[peer] = arcs
			}
		}
		begin, g.Start[rank+1] = end[rank], arcs
	}
	g.Arcs = make([]Arc, arcs)
	clear(slot)
	begin, arcs = 0, 0
	for rank := range ranks {
		for _, h := range halves[begin:end[rank]] {
			if slot[h.peer] <= g.Start[rank] {
				g.Arcs[arcs].Peer = h.peer
				arcs++
				slot[h.peer] = arcs
			}
			if arc := &g.Arcs[slot[h.peer]-1]; h.flow >= 0 {
				arc.Out = arc.Out.Plus(volumes[h.flow])
			} else {
				arc.In = arc.In.Plus(volumes[^h.flow])
			}
		}
		begin = end[rank]
	}
	return g
}

// Contract returns the graph of the traffic between blocks, given each rank's.
func (g *Graph) Contract(blockOf []int32, blocks int) *Graph {
	return build(blocks, func(add addFlow) {
		for rank, block := range blockOf {
			for _, arc := range g.Of(int32(rank)) {
				add(block, blockOf[arc.Peer], arc.Out)
			}
		}
	})
}

// Sequence returns 0, 1, … up to count.
func Sequence(count int) []int32 {
	sequence := make([]int32, count)
	for i := range sequence {
		sequence[i] = int32(i)
	}
	return sequence
}

// Volume adds up all the traffic.
func (g *Graph) Volume() Volume {
	var volume Volume
	for i := range g.Arcs {
		volume = volume.Plus(g.Arcs[i].Out)
	}
	return volume
}
