package infer

import (
	"context"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// regrowth is how much a cluster may grow before all of it is measured again:
// a few nodes can hide a structure that more of them would show.
const regrowth = 1.25

// budgetPause lets the half of a day's budget that is kept for discovery come back.
const budgetPause = 12 * time.Hour

// Outgrows reports whether a cluster of this size needs more than what was measured of the smaller one.
func Outgrows(nodes, measured int) bool { return float64(nodes) >= regrowth*float64(measured) }

// Discover returns the map with every one of options.Nodes in its place.
// A few newcomers are fitted in; many start the discovery afresh. It fails only when ctx ends.
func (m *Map) Discover(ctx context.Context, options Options) (*Map, []Change, error) {
	p := newPass(ctx, m, options)
	p.observe(p.Nodes)
	newcomers := filter(p.Nodes, func(name string) bool { return !m.Knows(name) })
	baseline := m.surveyed
	if baseline == 0 {
		baseline = len(m.hosts)
	}
	if options.Afresh || Outgrows(len(m.hosts)+len(newcomers), baseline) || !p.fitIn(newcomers) {
		p.discoverAll()
	}
	return p.finish()
}

func (p *pass) finish() (*Map, []Change, error) {
	p.dropEmptySwitches()
	p.nameNewSwitches()
	p.spreadLatency()
	for _, v := range p.root.subtree() {
		// A rate that only a loaded round gave is still a floor.
		if v.link.Origin == "" && !isUnmeasured(v) {
			v.link.Origin, v.link.MeasuredAt = cluster.LowerBound, p.Prober.Now()
		}
	}
	return p.Map, p.changes, p.ctx.Err()
}

// discoverAll measures everything again, and keeps of the old map only names and absent nodes.
func (p *pass) discoverAll() {
	old := p.Map
	p.Map = old.Without(p.Nodes...)
	p.root, p.hosts, p.positions = &vertex{name: old.root.name}, map[string]*vertex{}, nil
	p.fitLatency()
	p.benchIsolated()
	p.plantLatencyTree()
	p.crowded = !p.asPairs && !p.fewHosts(p.hasTraffic)
	if p.asPairs {
		p.ratePairs(p.Nodes)
	} else {
		p.rateTree()
	}
	if p.retryAt = (time.Time{}); p.overBudget {
		p.retryAt = p.Prober.Now().Add(budgetPause)
	}
	if p.overBudget && (old.surveyed > 0 || old.ratedLinks() >= max(p.ratedLinks(), 1)) {
		// Half a discovery is worse than a fuller one before it.
		old.retryAt, p.Map = p.retryAt, old
		p.park(p.Nodes)
		return
	}
	if p.surveyed = len(p.Nodes); p.LatencyOnly || p.overBudget || p.wasDisturbed() {
		p.surveyed = 0
	}
	p.inheritNames(old)
	p.reportFalls(old)
	p.keepAbsent(old)
}

// reportFalls tells of links that are slower than in the old map. A rise may only mend a disturbed reading.
func (p *pass) reportFalls(old *Map) {
	was := map[string]cluster.Link{}
	for _, v := range old.root.subtree() {
		was[v.name] = v.link
	}
	for _, v := range p.root.subtree() {
		// What was measured of a smaller cluster may have been another link.
		sameLink := was[v.name].Origin == cluster.Measured && v.link.Origin == cluster.Measured && len(p.hosts) <= len(old.hosts)
		if sameLink && p.surveyed > 0 && v.link.Bandwidth < was[v.name].Bandwidth {
			p.compare(v.name, "", was[v.name].Bandwidth, v.link.Bandwidth)
		}
	}
}

func (p *pass) rateTree() {
	if hosts := p.senders(p.root.switches()[0]); len(hosts) > 1 {
		hosts[0].link.Bandwidth = p.calibrate(hosts[0], hosts[1])
	}
	for _, sw := range p.root.switches() {
		if slices.ContainsFunc(sw.children, isSwitch) {
			p.rateHosts(filter(sw.children, isHost))
			p.rateSwitches(filter(sw.children, isSwitch))
		}
		p.refine(sw)
	}
}

// plantLatencyTree starts the tree from the steps in latency, if there are any.
func (p *pass) plantLatencyTree() {
	if !p.hasSteps {
		p.park(p.Nodes)
		return
	}
	vertices := make([]*vertex, len(p.model.Parent))
	for i, parent := range p.model.Parent {
		switch {
		case i < len(p.Nodes):
			vertices[i] = p.addHost(p.Nodes[i], p.root)
		case parent == cluster.NoParent:
			vertices[i] = p.root
		default:
			vertices[i] = &vertex{}
		}
	}
	for i, parent := range p.model.Parent {
		if parent != cluster.NoParent {
			vertices[parent].adopt(vertices[i])
		}
	}
}

// park hangs the nodes that have no place yet off the root.
func (m *Map) park(nodes []string) {
	for _, name := range nodes {
		if !m.Knows(name) {
			m.addHost(name, m.root)
		}
	}
}

// keepAbsent carries over the nodes that could not be tested, under their old switches.
func (m *Map) keepAbsent(old *Map) {
	switches := map[string]*vertex{}
	for _, sw := range m.root.switches() {
		switches[sw.name] = sw
	}
	var carry func(*vertex) *vertex
	carry = func(oldSwitch *vertex) *vertex {
		if switches[oldSwitch.name] == nil {
			// A switch that still has present nodes was measured away; one that has none is kept.
			if slices.ContainsFunc(oldSwitch.hosts(), func(host *vertex) bool { return m.Knows(host.name) }) {
				return carry(oldSwitch.parent)
			}
			switches[oldSwitch.name] = &vertex{name: oldSwitch.name, link: oldSwitch.link}
			carry(oldSwitch.parent).adopt(switches[oldSwitch.name])
		}
		return switches[oldSwitch.name]
	}
	for _, name := range old.hostNames() {
		if !m.Knows(name) {
			parent := carry(old.hosts[name].parent)
			m.addHost(name, parent).link = old.hosts[name].link
		}
	}
}

// fitIn places a few nodes without disturbing the rest. It reports false if they need a new switch or shape.
func (p *pass) fitIn(names []string) bool {
	p.fitLatency()
	p.benchIsolated()
	if p.asPairs == p.isTree() {
		return false
	}
	if p.asPairs {
		p.park(names)
		p.ratePairs(names)
		return true
	}
	scopes, unplaced := map[string]*vertex{}, numbering(names)
	for _, name := range names {
		if scopes[name] = p.scopeByLatency(name, unplaced); scopes[name] == nil {
			return false
		}
	}
	p.park(names)
	for _, batch := range groupBy(names, func(name string) *vertex { return scopes[name] }) {
		scope, hosts := scopes[batch[0]], make([]*vertex, len(batch))
		for i, name := range batch {
			hosts[i] = p.hosts[name]
		}
		scope.adopt(hosts...)
		p.step("placing new nodes")
		p.attach(hosts, scope)
		p.rateHosts(hosts)
		if p.mayHideRack(scope, hosts) {
			p.refine(scope)
		}
	}
	return true
}

// scopeByLatency returns the lowest switch that holds every placed node that is as near to this one as any.
func (p *pass) scopeByLatency(name string, unplaced map[string]int) (scope *vertex) {
	if !p.hasSteps {
		return p.root
	}
	for i, other := range p.Nodes {
		if _, skip := unplaced[other]; skip || p.model.Parent[i] != p.model.Parent[p.number[name]] {
			continue
		}
		if scope == nil {
			scope = p.hosts[other].parent
		}
		for !scope.holds(p.hosts[other]) {
			scope = scope.parent
		}
	}
	return scope
}

// mayHideRack reports whether newcomers that found no rack could form one, with each other or with older hosts.
func (p *pass) mayHideRack(scope *vertex, newcomers []*vertex) bool {
	loose := filter(scope.children, func(child *vertex) bool { return child.isHost && p.canTest(child) })
	return len(loose) > 1 && slices.ContainsFunc(newcomers, func(host *vertex) bool {
		return host.parent == scope && (!scope.isRack() || differs(loose[0].link.Bandwidth, host.link.Bandwidth))
	})
}
