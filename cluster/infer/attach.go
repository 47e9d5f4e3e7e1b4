package infer

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// jamStreams, for each stream of a host on trial, leave that host a small share of a link.
	jamStreams = 8
	// attachTries gives a host that found no rack another chance.
	attachTries = 2
)

// attach moves hosts into the racks under scope that they belong to. It jams a rack's
// uplink from outside while they send to its members: only a host inside keeps its rate.
// This works for a host of any speed, even one that is slower than the uplinks.
func (p *pass) attach(hosts []*vertex, scope *vertex) {
	racks := filter(scope.racks(), func(rack *vertex) bool { return len(p.senders(rack)) > 1 })
	hosts = filter(hosts, p.canTest)
	for try := 0; try < attachTries && len(racks) > 0 && len(hosts) > 0; try++ {
		rates := make(map[*vertex][]cluster.Mbps, len(hosts))
		for _, rack := range racks {
			for host, rate := range p.ratesUnderJam(hosts, rack, scope) {
				rates[host] = append(rates[host], rate)
			}
		}
		hosts = slices.DeleteFunc(hosts, func(host *vertex) bool {
			home := p.standsOut(host, racks, rates[host])
			if home != nil && home != host.parent {
				home.adopt(host)
			}
			return home != nil
		})
	}
}

// ratesUnderJam returns each host's rate into the rack, or zero where the jam did not hold.
func (p *pass) ratesUnderJam(hosts []*vertex, rack, scope *vertex) map[*vertex]cluster.Mbps {
	onTrial, rates := numbering(hosts), map[*vertex]cluster.Mbps{}
	settled := func(host *vertex) bool { _, tried := onTrial[host]; return !tried }
	members := filter(p.senders(rack), settled)
	outside := filter(p.senders(scope), func(host *vertex) bool { return host.parent != rack })
	for batch := range slices.Chunk(hosts, max(1, len(members)/2)) {
		jammers := filter(outside, settled)
		if len(jammers) == 0 {
			jammers = filter(outside, func(host *vertex) bool { return !slices.Contains(batch, host) })
		}
		bundles := make([][]Flow, len(batch)+1)
		if len(members) > len(batch) {
			bundles[len(batch)] = p.spread(jammers, members[len(batch):], min(maxStreams, jamStreams*p.streams*len(batch)))
			for i := range batch {
				bundles[i] = p.spread(batch[i:i+1], members[i:i+1], p.streams)
			}
		}
		readings := p.send(rack.link.Bandwidth, bundles...)
		for i, host := range batch {
			if rates[host] = readings[i].Rate; readings[len(batch)].Rate < plainlyChoked*rack.link.Bandwidth {
				rates[host] = 0
			}
		}
	}
	return rates
}

// standsOut returns the one rack into which the host kept its rate, if there is one.
func (p *pass) standsOut(host *vertex, racks []*vertex, rates []cluster.Mbps) *vertex {
	best := slices.Index(rates, slices.Max(rates))
	for i, rate := range rates {
		if i != best && rate > plainlyChoked*rates[best] {
			return nil
		}
	}
	members := filter(p.senders(racks[best]), func(member *vertex) bool { return member != host })
	// The rack's hosts may have stopped answering meanwhile.
	if len(members) == 0 || rates[best] == 0 || rates[best] < fellBelow*p.send(rates[best], p.between(host, members[0]))[0].Rate {
		return nil
	}
	return racks[best]
}
