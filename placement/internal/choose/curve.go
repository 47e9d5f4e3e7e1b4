package choose

import (
	"math"
	"math/bits"
)

// point is the least cost found for a number of ranks in part of the tree.
type point struct {
	cost  float64
	ranks int32
	// left and right are the two points that it joins. On a switch's own hosts,
	// left is onHosts and right is the switch.
	left, right int32
}

const onHosts = -1

// curve is a run of Planner.points, rising in ranks from none to the most that fit.
type curve struct{ first, end int32 }

// subtree returns the costs of holding ranks below a switch, its uplink included.
func (p *Planner) subtree(index int32) curve {
	at, base := &p.site.Switches[index], len(p.curves)
	if at.Direct > at.First {
		p.curves = append(p.curves, p.hostCurve(index))
	}
	for _, child := range at.Children {
		below := p.subtree(child)
		p.curves = append(p.curves, below)
	}
	whole := p.joinAll(p.curves[base:])
	p.curves = p.curves[:base]

	own := &p.switches[index]
	uplink := price{charge: own.charge, busy: p.shared(at).PerByte / 2 / (1 + p.Leeway), each: p.breaking(own.free) * own.say}
	factor := 1.0
	if p.Random != nil {
		factor += float64(jitter * p.Random.Float64())
	}
	for i := whole.first; i < whole.end; i++ {
		p.points[i].cost = float64(p.points[i].cost*factor) + p.cost(p.points[i].ranks, &uplink)
	}
	return whole
}

// breaking is the price of putting a rank into a free block of that many CPUs.
func (p *Planner) breaking(free float64) float64 { return p.tight * math.Sqrt(free) }

// joinAll joins curves pairwise, so that thinning loses little.
func (p *Planner) joinAll(curves []curve) curve {
	if len(curves) == 1 {
		return curves[0]
	}
	a, b := p.joinAll(curves[:len(curves)/2]), p.joinAll(curves[len(curves)/2:])
	lefts, rights := p.points[a.first:a.end], p.points[b.first:b.end]
	for i, left := range lefts {
		for k := range rights {
			ranks, cost := min(left.ranks+rights[k].ranks, p.ranks), left.cost+rights[k].cost
			// Among equals, the earlier part takes the most.
			if best := &p.bySize[ranks]; cost <= best.cost {
				*best = point{cost: cost, ranks: ranks, left: a.first + int32(i), right: b.first + int32(k)}
			}
			if ranks == p.ranks {
				break
			}
		}
	}
	return p.thin(min(lefts[len(lefts)-1].ranks+rights[len(rights)-1].ranks, p.ranks))
}

// thin empties bySize, whose largest point has most ranks, into a new curve. It keeps the
// two ends and, of each range of sizes, the point that costs the least for each rank.
func (p *Planner) thin(most int32) curve {
	width := int32(1) << bits.Len32(uint32(max(most-1, 0)/p.Detail))
	first := int32(len(p.points))
	p.points = append(p.points, p.bySize[0])
	for low := int32(1); low < most; low += width {
		best := &p.bySize[low]
		for ranks := low + 1; ranks < min(low+width, most); ranks++ {
			next := &p.bySize[ranks]
			if math.IsInf(best.cost, 1) || next.cost*float64(best.ranks) <= best.cost*float64(ranks) {
				best = next
			}
		}
		if !math.IsInf(best.cost, 1) {
			p.points = append(p.points, *best)
		}
	}
	if most > 0 {
		p.points = append(p.points, p.bySize[most])
	}
	for ranks := range p.bySize[:most+1] {
		p.bySize[ranks].cost = math.Inf(1)
	}
	return curve{first, int32(len(p.points))}
}

// unwind hands out ranks, at most as many as the point holds, in the way that made the point.
func (p *Planner) unwind(index, ranks int32) {
	at := p.points[index]
	if ranks == 0 {
		return
	}
	if at.left == onHosts {
		p.fillHosts(at.right, ranks)
		return
	}
	larger, smaller := at.left, at.right
	if p.points[larger].ranks < p.points[smaller].ranks {
		larger, smaller = smaller, larger
	}
	share := min(ranks, p.points[larger].ranks)
	p.unwind(larger, share)
	p.unwind(smaller, ranks-share)
}
