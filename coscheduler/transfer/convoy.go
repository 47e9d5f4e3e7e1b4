package transfer

// convoy is the tasks that take the same shared uplinks. Of those that the uplinks hold up, only the first
// waits at a gate, and the rest behind it. Otherwise thousands would go from gate to gate at every release.
type convoy struct {
	// leader, unless it is none, waits at one of the uplinks.
	leader    int32
	followers waiters
}

// numberConvoys gives each pair that takes shared uplinks the number, from 1, of those uplinks together.
func (p *problem) numberConvoys() {
	type step struct{ below, uplink int32 }
	numbers := map[step]int32{}
	for i := range p.pairs {
		pair := &p.pairs[i]
		for _, uplink := range pair.links[2:] {
			next := step{pair.convoy, uplink}
			if pair.convoy = numbers[next]; pair.convoy == 0 {
				p.convoys++
				pair.convoy, numbers[next] = p.convoys, p.convoys
			}
		}
	}
}

// wait seats a task at the link that holds it up, or in its convoy.
func (l *lister) wait(id int32, at need) {
	if convoy := l.states[id].convoy; convoy != nil && !l.links[at.link].isPort {
		if convoy.leader != none && convoy.leader < id {
			convoy.followers.wait(l.states[id].convoySeat)
			return
		}
		if convoy.leader != none {
			for _, seated := range l.needsOf(convoy.leader) {
				l.gates[seated.link].vacate(seated.seat)
			}
			convoy.followers.wait(l.states[convoy.leader].convoySeat)
		}
		convoy.leader = id
	}
	l.gates[at.link].wait(at.seat)
}

func (l *lister) leave(id, link int32) {
	l.gates[link].vacate(l.needAt(id, link).seat)
	if convoy := l.states[id].convoy; convoy != nil && convoy.leader == id {
		convoy.leader = none
	}
}

// passLead brings the first follower to the open gate at link, if the leader has got past the uplinks there.
func (l *lister) passLead(id, link int32) {
	convoy := l.states[id].convoy
	if convoy == nil || l.links[link].isPort {
		return
	}
	if next := convoy.followers.first(); next != none && (convoy.leader == none || next < convoy.leader) {
		convoy.followers.vacate(l.states[next].convoySeat)
		l.wait(next, l.needAt(next, link))
	}
}
