package mapping

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/placement/internal/partition"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// Style varies a mapping.
type Style struct {
	// Tries is how many multilevel cuts compete, at each bisection, with the order's and the grid's.
	Tries int
	// Fresh leaves the order's and the grid's cuts out.
	Fresh bool
	// BytesOnly ignores latency, as the busiest link does.
	BytesOnly bool
	// Slabs cuts between switches across one axis of the grid only, drawn at random.
	// That costs more in all, but no rank has two ways out of its switch.
	Slabs bool
	// Random is needed only for Tries and Slabs.
	Random *rand.Rand
	// Stop ends the cutting early. The mapping is then valid, but poor.
	Stop func() bool
}

// part is a host or a switch, and the ranks that it is to hold.
type part struct {
	index  int32
	isHost bool
	ranks  int32
}

type splitter struct {
	*Structure
	Style
	site *topology.Site
	work *partition.Workspace
	// held[host] counts the ranks of the hosts before it.
	held         []int32
	index, nodes []int32
	slabAxis     axis
}

// Split returns each rank's node, filling every slot of the site.
func (s *Structure) Split(site *topology.Site, style Style) []int32 {
	w := workspaces.Get().(*partition.Workspace)
	defer workspaces.Put(w)
	defer w.Release(w.Mark())
	sp := splitter{
		Structure: s, Style: style, site: site, work: w,
		held: w.Ints(len(site.Hosts) + 1), index: w.Ints(len(s.Order)), nodes: make([]int32, len(s.Order)),
	}
	for i, host := range site.Hosts {
		sp.held[i+1] = sp.held[i] + host.Slots
	}
	if style.Slabs {
		sp.slabAxis = s.grid[style.Random.IntN(len(s.grid))]
	}
	ranks := w.Ints(len(s.Order))
	copy(ranks, s.Order)
	sp.divide(ranks, []part{{index: 0}})
	return sp.nodes
}

// divide shares the ranks among sibling parts.
func (s *splitter) divide(ranks []int32, parts []part) {
	switch {
	case len(parts) > 1:
		half, target := halve(parts)
		switch {
		case interchangeable(parts, ranks) || s.Stop():
		case s.Slabs && !parts[0].isHost:
			all := int32(len(s.Order))
			slices.SortFunc(ranks, func(a, b int32) int { return int(s.slabAxis.place(a, all) - s.slabAxis.place(b, all)) })
		default:
			s.bisect(ranks, target, s.site.Topology.Path(s.firstNode(parts[0]), s.firstNode(parts[half])))
		}
		s.divide(ranks[:target], parts[:half])
		s.divide(ranks[target:], parts[half:])
	case parts[0].isHost:
		for _, rank := range ranks {
			s.nodes[rank] = s.firstNode(parts[0])
		}
	default:
		s.divide(ranks, s.children(&s.site.Switches[parts[0].index]))
	}
}

// interchangeable reports whether the parts are hosts of one switch with a rank
// each, so that every cut costs the same.
func interchangeable(parts []part, ranks []int32) bool {
	return len(parts) == len(ranks) && parts[len(parts)-1].isHost // hosts come before switches
}

func (s *splitter) firstNode(p part) int32 {
	if p.isHost {
		return s.site.Hosts[p.index].Node
	}
	return s.site.Hosts[s.site.Switches[p.index].First].Node
}

func (s *splitter) children(parent *topology.Switch) []part {
	parts := make([]part, 0, int(parent.Direct-parent.First)+len(parent.Children))
	for host := parent.First; host < parent.Direct; host++ {
		parts = append(parts, part{index: host, isHost: true, ranks: s.site.Hosts[host].Slots})
	}
	for _, index := range parent.Children {
		child := &s.site.Switches[index]
		parts = append(parts, part{index: index, ranks: s.held[child.End] - s.held[child.First]})
	}
	return parts
}

// halve returns how many of the parts, and of their ranks, go on the first side.
func halve(parts []part) (half int, ranks int32) {
	if !slices.ContainsFunc(parts, func(p part) bool { return p.ranks != parts[0].ranks }) {
		// Nine equal parts go three and six, not four and five, so that a grid can be tiled exactly.
		factor := 2
		for len(parts)%factor != 0 {
			factor++
		}
		half = len(parts) / factor * (factor / 2)
		return half, int32(half) * parts[0].ranks
	}
	var all int32
	for _, p := range parts {
		all += p.ranks
	}
	for half, ranks = 1, parts[0].ranks; half < len(parts)-1 && 2*ranks+parts[half].ranks < all; half++ {
		ranks += parts[half].ranks
	}
	return half, ranks
}

// bisect moves to the front the target ranks that are cheapest to part from the
// rest across link. Each side keeps its order.
func (s *splitter) bisect(ranks []int32, target int32, link topology.Link) {
	w := s.work
	defer w.Release(w.Mark())
	if s.BytesOnly && s.volume.Bytes > 0 {
		link.Latency = 0
	}
	graph := s.subgraph(w, ranks, s.index, link)
	best, side := w.Ints(len(ranks)), w.Ints(len(ranks))
	bestCut := int64(math.MaxInt64)
	offer := func(cut int64) {
		if cut < bestCut {
			bestCut, best, side = cut, side, best
		}
	}
	if !s.Fresh {
		s.straightCuts(ranks, target, func(line []int32) {
			for i, vertex := range line {
				side[vertex] = 0
				if i >= int(target) {
					side[vertex] = 1
				}
			}
			offer(graph.Cut(side))
		})
		bestCut = w.Refine(&graph, target, best)
	}
	for range s.Tries {
		if bestCut > 0 {
			offer(w.Bisect(&graph, target, side, s.Random))
		}
	}
	front, back := ranks[:0], side[:0]
	for i, rank := range ranks {
		if best[i] == 0 {
			front = append(front, rank)
		} else {
			back = append(back, rank)
		}
	}
	copy(ranks[target:], back)
}

// straightCuts lines the indexes of ranks up along each axis of the grid, and along the order.
func (s *splitter) straightCuts(ranks []int32, target int32, try func(line []int32)) {
	line := s.work.Ints(len(ranks))
	bothWays := func() {
		try(line)
		if 2*int(target) != len(line) {
			slices.Reverse(line)
			try(line)
		}
	}
	for _, along := range slices.Backward(s.grid) {
		for i, rank := range ranks {
			line[i] = along.place(rank, int32(len(s.Order)))
			s.index[line[i]] = int32(i)
		}
		slices.Sort(line)
		for i, key := range line {
			line[i], s.index[key] = s.index[key], 0
		}
		bothWays()
	}
	for i := range line {
		line[i] = int32(i)
	}
	bothWays()
}
