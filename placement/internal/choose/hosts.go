package choose

import (
	"math"
	"slices"
)

// offer is a host at the fill where each of its ranks costs the least.
type offer struct {
	each       float64
	host, fill int32
}

func (p *Planner) hostPrice(host int32) price {
	link := p.site.Uplink(host)
	of := price{charge: link, busy: link.PerByte / 2, each: p.breaking(float64(p.site.Hosts[host].Free))}
	of.charge.PerByte -= float64(p.switches[p.site.Leaf[host]].fastest / 2)
	return of
}

// step is the fewest ranks by which a host's share can change.
func (p *Planner) step() int32 { return max(p.PerNode, 1) }

// slots is a host's room, in whole steps.
func (p *Planner) slots(host int32) int32 {
	if slots := p.site.Hosts[host].Slots; slots >= p.PerNode {
		return slots
	}
	return 0
}

func (p *Planner) offer(host int32) offer {
	slots, of := p.slots(host), p.hostPrice(host)
	if slots == 0 {
		return offer{each: math.Inf(1), host: host}
	}
	best := offer{host: host, fill: max(p.fill[slots], p.PerNode)}
	best.each = p.cost(best.fill, &of) / float64(best.fill)
	if p.cuts[best.fill].Bytes*of.busy > p.limit {
		for fill := p.step(); fill <= slots; fill++ {
			if each := p.cost(fill, &of) / float64(fill); each < best.each {
				best.each, best.fill = each, fill
			}
		}
	}
	return best
}

// hostCurve returns the costs of holding ranks on a switch's own hosts. The best
// offers are taken first; once all are, the hosts are topped up in the same order.
func (p *Planner) hostCurve(index int32) curve {
	at := &p.site.Switches[index]
	offers := p.offers[at.First:at.Direct]
	for i := range offers {
		offers[i] = p.offer(at.First + int32(i))
	}
	slices.SortFunc(offers, func(a, b offer) int {
		switch {
		case a.each < b.each:
			return -1
		case a.each > b.each:
			return 1
		}
		return int(a.host - b.host)
	})
	last := point{left: onHosts, right: index}
	p.bySize[0] = last
	raise := func(host, from, to int32) {
		of := p.hostPrice(host)
		others := last.cost - p.cost(from, &of)
		for count, step := from+p.step(), p.step(); count <= to && last.ranks < p.ranks; count += step {
			last.ranks, last.cost = last.ranks+step, others+p.cost(count, &of)
			p.bySize[last.ranks] = last
		}
	}
	for i := 0; i < len(offers) && last.ranks < p.ranks; i++ {
		raise(offers[i].host, 0, offers[i].fill)
	}
	for i := 0; i < len(offers) && last.ranks < p.ranks; i++ {
		if o := offers[i]; o.fill < p.slots(o.host) {
			raise(o.host, o.fill, p.slots(o.host))
		}
	}
	return p.thin(last.ranks)
}

// fillHosts hands ranks to a switch's own hosts, as hostCurve priced them.
func (p *Planner) fillHosts(index, ranks int32) {
	at := &p.site.Switches[index]
	offers := p.offers[at.First:at.Direct]
	for i, o := range offers {
		if ranks <= o.fill {
			p.counts[p.cheapestFor(ranks, offers[i:])] = ranks
			return
		}
		p.counts[o.host] = o.fill
		ranks -= o.fill
	}
	for _, o := range offers {
		extra := min(ranks, p.slots(o.host)-o.fill)
		p.counts[o.host] += extra
		ranks -= extra
	}
}

// cheapestFor returns the host for the last few ranks, which a smaller one may hold as well.
func (p *Planner) cheapestFor(ranks int32, offers []offer) int32 {
	host, least := offers[0].host, math.Inf(1)
	for _, o := range offers {
		of := p.hostPrice(o.host)
		if cost := p.cost(ranks, &of); p.slots(o.host) >= ranks && cost < least {
			host, least = o.host, cost
		}
	}
	return host
}
