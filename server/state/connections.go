package state

import "github.com/huddle-sched/huddle/client"

// HangUp ends every probe's connection. They connect again by themselves.
func (s *State) HangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.byID {
		n.hangUp()
	}
}

// Connected counts the probes that have a connection, and have lately been heard.
func (s *State) Connected() (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.byID {
		if n.state == client.Alive {
			count++
		}
	}
	return count
}
