package infer

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// maxLevels bounds the levels that bandwidth alone may add under one switch, retries included.
	maxLevels = 4
	// choked is the share of the offered rate below which something shared is holding flows back.
	choked = 0.8
	// plainlyChoked needs one reading fewer.
	plainlyChoked = 0.55
)

// refine finds the shared uplinks among a switch's children, level by level, and measures every link that it touches.
func (p *pass) refine(scope *vertex) {
	for level := range maxLevels {
		loose := filter(scope.children, isHost)
		p.attach(loose, scope)
		found := p.findGroups(scope)
		moved := filter(loose, func(host *vertex) bool { return host.parent != scope })
		p.step("measuring links")
		if level == 0 {
			p.rateHosts(loose)
		} else {
			p.rateHosts(moved)
		}
		if len(found)+len(moved) == 0 {
			return
		}
		inner := filter(childrenOf(found), isSwitch)
		p.rateSwitches(inner)
		p.rateSwitches(filter(scope.children, isSwitch))
		if !p.hasSteps {
			found = uniquely(append(inner, found...))
		}
		for _, sw := range found {
			// A link that carries all that its children can offer was no bottleneck, only noise.
			if sw.link.Bandwidth >= nearlyAll*capacity(sw.children...) {
				sw.dissolve()
			}
		}
	}
}

// findGroups puts a new switch over each group of scope's children that shares an uplink.
// A tournament groups only its fastest units, so the slower ones get the next.
func (p *pass) findGroups(scope *vertex) (found []*vertex) {
	pending := filter(scope.children, p.canTest)
	// A group takes two, and telling its uplink from a slow neighbour takes two more.
	hostsBesideASwitch := slices.ContainsFunc(pending, isSwitch) && len(filter(pending, isHost)) > 1
	if len(pending) < 4 && !hostsBesideASwitch {
		return nil
	}
	for len(pending) > 1 {
		p.step("looking for shared uplinks")
		groups, doubtful := p.tournament(pending)
		alone := slices.Concat(filter(groups, func(group []*vertex) bool { return len(group) == 1 })...)
		if groups = filter(groups, func(group []*vertex) bool { return len(group) > 1 }); len(groups) == 0 {
			break
		}
		playing := numbering(pending)
		bystanders := filter(scope.children, func(child *vertex) bool { _, plays := playing[child]; return !plays && p.canTest(child) })
		for i, group := range groups {
			others := interleave(slices.Concat(groups[:i], groups[i+1:]))
			if rate := p.sharedUplink(group, slices.Concat(others, bystanders, alone)); rate > 0 {
				sw := &vertex{link: cluster.Link{Bandwidth: rate}}
				scope.adopt(sw)
				sw.adopt(group...)
				found = append(found, sw)
			}
		}
		p.attach(filter(scope.children, isHost), scope)
		for _, host := range filter(doubtful, func(unit *vertex) bool { return unit.isHost && unit.parent != scope }) {
			p.attach([]*vertex{host}, scope)
		}
		pending = filter(alone, func(unit *vertex) bool { return unit.parent == scope })
	}
	return found
}

// sharedUplink returns the rate of the link that the group shares to the outside, or zero.
// The same senders must do clearly better among themselves, which rules out a busy processor.
func (p *pass) sharedUplink(group, outside []*vertex) cluster.Mbps {
	if group[0].isHost && len(outside) == 1 {
		outside = p.senders(outside...)
	}
	most := min(len(group), len(outside))
	for width := 2; most > 1; width = min(2*width, most) {
		var outward, inward []Flow
		var offered cluster.Mbps
		for i := range width {
			outward = append(outward, p.between(group[i], outside[i])...)
			inward = append(inward, p.between(group[i], group[(i+1)%len(group)])...)
			offered += duel{group[i], outside[i]}.expected()
		}
		if rate := p.chokedRate(outward, inward, offered); rate > 0 || width == most {
			return rate
		}
	}
	return 0
}

// chokedRate alternates the outward flows with the control, and returns their rate if they lost every time.
func (p *pass) chokedRate(outward, control []Flow, offered cluster.Mbps) cluster.Mbps {
	var out cluster.Mbps
	var controls []cluster.Mbps
	for range mostReadings {
		reading := p.send(offered/cluster.Mbps(len(outward)), outward)[0]
		if out = max(out, reading.Rate); reading.Rate == 0 || out >= choked*offered {
			return 0
		}
		slices.Sort(controls)
		switch {
		case reading.Starved:
		case len(controls) > 0 && out < plainlyChoked*controls[len(controls)-1]:
			return out
		case len(controls) >= 3 && out < choked*controls[len(controls)/2]:
			return out
		case len(controls) >= 3 && !p.hasBusyCPU(outward[0].Ends):
			return 0
		default:
			controls = append(controls, p.send(offered/cluster.Mbps(len(control)), control)[0].Rate)
		}
	}
	return 0
}
