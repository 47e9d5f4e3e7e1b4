package anneal

// move sends a rank from one host to another.
type move struct{ rank, from, to int32 }

// layout is a placement that can be read both ways.
type layout struct {
	// host is by rank. While moves are being tried, it alone shows them made.
	host []int32
	// members lists each host's ranks, and seat is each rank's index there.
	members [][]int32
	seat    []int32
}

func (a *Arena) newLayout(nodes []int32) *layout {
	l := &layout{host: make([]int32, a.ranks), seat: make([]int32, a.ranks), members: make([][]int32, a.hosts)}
	for rank, node := range nodes {
		l.add(int32(rank), a.hostOf[node])
	}
	return l
}

func (l *layout) add(rank, host int32) {
	l.host[rank], l.seat[rank] = host, int32(len(l.members[host]))
	l.members[host] = append(l.members[host], rank)
}

func (l *layout) count(host int32) int32 { return int32(len(l.members[host])) }

// commit makes moves that were tried final.
func (l *layout) commit(moves []move) {
	for _, m := range moves {
		members := l.members[m.from]
		last := members[len(members)-1]
		members[l.seat[m.rank]], l.seat[last] = last, l.seat[m.rank]
		l.members[m.from] = members[:len(members)-1]
		l.add(m.rank, m.to)
	}
}

// undo takes back moves that were tried.
func (l *layout) undo(moves []move) {
	for _, m := range moves {
		l.host[m.rank] = m.from
	}
}

// nodes turns each rank's host into its node.
func (a *Arena) nodes(hosts []int32) []int32 {
	nodes := make([]int32, len(hosts))
	for rank, host := range hosts {
		nodes[rank] = a.site.Hosts[host].Node
	}
	return nodes
}
