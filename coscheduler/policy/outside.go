package policy

// RunsFromOutside reports whether the policy acts only on what a probe can see of a process: its sockets and its CPU time.
func (p *Policy) RunsFromOutside() bool {
	return !p.NeedsWaits() && !p.TakesTurns && (p.NeedsArrivals() || p.NeedsTicks())
}
