package transfer

// convoy is the tasks that take the same shared uplinks. Of those that the uplinks hold up, only the first
// waits at a gate, and the rest behind it. Otherwise thousands would go from gate to gate at every release.
type convoy struct {
	// leader waits at the link leaderAt, unless that is none.
	leader, leaderAt int32
	followers        waiters
}

func (l *lister) formConvoys() {
	type step struct {
		below  *convoy
		uplink int32
	}
	convoys := map[step]*convoy{}
	for i, task := range l.tasks {
		state := &l.states[i]
		for _, uplink := range l.pairs[task.pair].links[2:] {
			next := step{state.convoy, uplink}
			if state.convoy = convoys[next]; state.convoy == nil {
				state.convoy = &convoy{leaderAt: none}
				convoys[next] = state.convoy
			}
		}
		if state.convoy != nil {
			state.convoySeat = state.convoy.followers.addSeat(int32(i))
		}
	}
}

// wait seats a task at the link that holds it up, or in its convoy.
func (l *lister) wait(id int32, at need) {
	if convoy := l.states[id].convoy; convoy != nil && !l.links[at.link].isPort {
		if convoy.leaderAt != none && convoy.leader < id {
			convoy.followers.wait(l.states[id].convoySeat)
			return
		}
		if convoy.leaderAt != none {
			l.leave(convoy.leader, convoy.leaderAt)
			convoy.followers.wait(l.states[convoy.leader].convoySeat)
		}
		convoy.leader, convoy.leaderAt = id, at.link
	}
	l.gates[at.link].wait(at.seat)
}

func (l *lister) leave(id, link int32) {
	l.gates[link].vacate(l.needAt(id, link).seat)
	if convoy := l.states[id].convoy; convoy != nil && convoy.leaderAt == link {
		convoy.leaderAt = none
	}
}

// passLead brings the first follower to the open gate at link, if the leader has got past the uplinks there.
func (l *lister) passLead(id, link int32) {
	convoy := l.states[id].convoy
	if convoy == nil || l.links[link].isPort {
		return
	}
	if next := convoy.followers.first(); next != none && (convoy.leaderAt == none || next < convoy.leader) {
		convoy.followers.vacate(l.states[next].convoySeat)
		l.wait(next, l.needAt(next, link))
	}
}
