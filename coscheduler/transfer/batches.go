package transfer

import (
	"math"
	"slices"
)

// firstFit puts each pair, in order, in the first batch with room on its links.
// That is what a list schedule does with tasks of one length.
func (p *problem) firstFit(order []int32) (batches [][]int32) {
	tasks := p.whole(order)
	for i := range tasks {
		tasks[i].length = 1
	}
	for _, c := range p.list(tasks, 0, forever) {
		if int(c.start) == len(batches) {
			batches = append(batches, nil)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], c.pair)
	}
	return batches
}

// colouredClasses sorts the pairs into classes whose lengths are within a factor of two,
// and gives each class as many batches as its busiest port has pairs. Only uplinks can call for more.
func (p *problem) colouredClasses() (batches [][]int32) {
	for rest := p.longestFirst(); len(rest) > 0; {
		class := p.class(rest[0])
		size := slices.IndexFunc(rest, func(id int32) bool { return p.class(id) != class })
		if size == none {
			size = len(rest)
		}
		// To split pairs of one length is to colour their edges.
		spans, _ := p.openShop(rest[:size], func(*pair) float64 { return 1 }, endlessAllowance)
		byColour := make([]int32, len(spans))
		for i, span := range spans {
			byColour[i] = span.pair
		}
		batches, rest = append(batches, p.firstFit(byColour)...), rest[size:]
	}
	return batches
}

// weight is a pair's length in units of the shortest.
func (p *problem) weight(id int32) float64 { return p.pairs[id].length() / p.shortest() }

func (p *problem) shortest() float64 { return p.pairs[p.longestFirst()[len(p.pairs)-1]].length() }

func (p *problem) class(id int32) float64 { return max(1, math.Ceil(math.Log2(p.weight(id)))) }

// batchBound is the least time that any batches take: the pairs of some length or more fill so many, each at least that long.
func (p *problem) batchBound() float64 {
	const rounding = 1e-6
	used, batches, sum := make([]float64, len(p.links)), 0.0, -p.guard
	for _, id := range p.longestFirst() {
		pair := &p.pairs[id]
		for _, link := range pair.links {
			if used[link] += p.share(pair, link); used[link] > batches+rounding {
				batches, sum = batches+1, sum+pair.length()+p.guard
			}
		}
	}
	return sum
}

// inTurn starts each batch a guard after the last has ended.
func (p *problem) inTurn(batches [][]int32) []cut {
	cuts, start := make([]cut, 0, len(p.pairs)), 0.0
	for _, batch := range batches {
		longest := 0.0
		for _, id := range batch {
			cuts, longest = append(cuts, cut{id, p.pairs[id].bytes, start}), max(longest, p.pairs[id].length())
		}
		start = start + longest + p.guard
	}
	return cuts
}
