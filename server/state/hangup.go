package state

// HangUp ends every probe's connection. They connect again by themselves.
func (s *State) HangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.byID {
		n.hangUp()
	}
}
