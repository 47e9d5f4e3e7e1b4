package transfer

import (
	"cmp"
	"math"
	"slices"
)

const (
	// mostUnits keeps every time of an open shop a whole number that a float64 holds.
	mostUnits = 1 << 50
	// An exact plan may look at this many edges in its searches, and so many more for each pair.
	searchHeadStart        = 2_000_000
	searchAllowancePerPair = 100
	endlessAllowance       = math.MaxFloat64
	// coarseLoss is the most that a coarse plan adds to the bound.
	coarseLoss = 0.009
)

// split meets the bound of the ports. Where many ports are as busy as the busiest, an exact plan needs long searches
// and many pieces. Lengths are then rounded up to a coarse unit, so that many end together and partners are easy to find.
func (p *problem) split() []cut {
	shortestFirst := slices.Clone(p.longestFirst())
	slices.Reverse(shortestFirst)
	bound := p.portBound(p.guard)
	unit := max(1, bound/mostUnits)
	units := func(pair *pair) float64 { return math.Ceil((pair.length() + p.guard) / unit) }
	spans, finished := p.openShop(shortestFirst, units, searchAllowancePerPair*float64(len(p.pairs)))
	if !finished {
		unit = max(unit, coarseLoss*bound/p.busiestPort(func(*pair) float64 { return 1 }))
		spans, _ = p.openShop(shortestFirst, units, endlessAllowance)
	}

	tasks := make([]task, 0, len(spans))
	spent, sent := make([]float64, len(p.pairs)), make([]int64, len(p.pairs))
	for _, span := range spans {
		pair := &p.pairs[span.pair]
		upTo := pair.bytes
		if spent[span.pair] += span.length; spent[span.pair] < units(pair) {
			upTo = min(upTo, int64(spent[span.pair]*(float64(pair.bytes)/units(pair))))
		}
		if bytes := upTo - sent[span.pair]; bytes > 0 {
			tasks, sent[span.pair] = append(tasks, task{span.pair, bytes, float64(bytes) * pair.perByte}), upTo
		}
	}
	if p.sharesUplinks() {
		return p.list(tasks, p.guard, forever)
	}
	return p.inOrder(tasks)
}

// inOrder starts each task as soon as those before it have left its ports. One that follows its own pair on both is joined to it.
func (p *problem) inOrder(tasks []task) []cut {
	cuts, latest := make([]cut, 0, len(tasks)), slices.Repeat([]int{none}, len(p.links))
	for _, task := range tasks {
		ports := p.pairs[task.pair].links
		if last := latest[ports[up]]; last != none && last == latest[ports[down]] {
			cuts[last].bytes += task.bytes
			continue
		}
		start := 0.0
		for _, port := range ports {
			if latest[port] != none {
				start = max(start, p.end(cuts[latest[port]])+p.guard)
			}
			latest[port] = len(cuts)
		}
		cuts = append(cuts, cut{task.pair, task.bytes, start})
	}
	slices.SortFunc(cuts, func(a, b cut) int { return cmp.Compare(a.start, b.start) })
	return cuts
}
