package infer

import (
	"cmp"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// recheck measures each suspect's link against many peers, which tells the
// changed link from the sound ones that it was paired with.
func (p *pass) recheck(suspects []*vertex) {
	if len(suspects) == 0 {
		return
	}
	found, peers := map[*vertex]cluster.Link{}, map[*vertex][]*vertex{}
	for _, v := range suspects {
		peers[v] = filter(p.peersOf(v), p.canPatrol)
		if link, firm := p.fill(v, peers[v]); firm {
			found[v] = link
		}
	}
	// A job may have started since the pass began.
	p.observe(p.Nodes)
	suspects = filter(suspects, func(v *vertex) bool {
		return found[v].Bandwidth > 0 && p.isQuiet(v) && !slices.ContainsFunc(peers[v], func(peer *vertex) bool { return !p.isQuiet(peer) })
	})
	slices.SortStableFunc(suspects, func(a, b *vertex) int { return cmp.Compare(found[a].Bandwidth, found[b].Bandwidth) })
	for _, v := range suspects {
		was, now := v.link, found[v]
		switch {
		case now.Bandwidth < was.Bandwidth && now.Bandwidth >= nearlyAll*p.ceiling(v, peers[v]):
			// The other links on its paths explain the reading.
		case now.Bandwidth < fellBelow*was.Bandwidth && v.isHost && p.relocate(v):
		default:
			if v.link = now; was.Origin != cluster.LowerBound || now.Bandwidth < was.Bandwidth {
				p.compare(v.name, "", was.Bandwidth, now.Bandwidth)
			}
		}
	}
}

// relocate looks for the host in the other racks: one that was moved seems slow to its old neighbours.
func (p *pass) relocate(host *vertex) bool {
	home := host.parent
	if p.attach([]*vertex{host}, p.root); host.parent == home {
		return false
	}
	host.link, _ = p.fill(host, p.peersOf(host))
	var again []cluster.Ends
	for _, ends := range sortedPairs(p.pings) {
		if ends.From == host.name || ends.To == host.name {
			again = append(again, ends)
		}
	}
	p.forgetPairs([]string{host.name})
	p.ping(filter(again, func(ends cluster.Ends) bool { return p.usable[ends.From] && p.usable[ends.To] }))
	p.changes = append(p.changes, Change{Kind: NodeMoved, Subject: host.name, Other: host.parent.name})
	return true
}
