package protocol

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
)

// Volume is what one rank sent to another.
type Volume struct {
	Src      int32 `json:"src"`
	Dst      int32 `json:"dst"`
	Bytes    int64 `json:"bytes"`
	Messages int64 `json:"messages"`
}

// Socket is one end of a TCP connection that a rank held, as it was last seen.
type Socket struct {
	Rank     int32          `json:"rank"`
	Local    netip.AddrPort `json:"local"`
	Remote   netip.AddrPort `json:"remote"`
	Sent     int64          `json:"sent,omitempty"`
	Received int64          `json:"received,omitempty"`
	// Messages estimates how many were sent.
	Messages int64 `json:"messages,omitempty"`
}

// Observed is what one node saw of a job's traffic.
type Observed struct {
	Volumes []Volume `json:"volumes,omitempty"`
	Sockets []Socket `json:"sockets,omitempty"`
}

// Heaviest keeps at most so many volumes, and so many sockets.
func (o Observed) Heaviest(most int) Observed {
	return Observed{
		Volumes: heaviest(o.Volumes, most, func(v Volume) int64 { return v.Bytes }),
		Sockets: heaviest(o.Sockets, most, func(s Socket) int64 { return s.Sent + s.Received }),
	}
}

func heaviest[Item any](items []Item, most int, weight func(Item) int64) []Item {
	if len(items) <= most {
		return items
	}
	return slices.SortedFunc(slices.Values(items), func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })[:most]
}

// JoinTraffic puts together what a job's nodes observed: one Volume for each pair of ranks that talked, in their order.
// A connection with only one end in the job is left out.
func JoinTraffic(nodes []Observed) []Volume {
	sums := map[[2]int32]Volume{}
	add := func(v Volume) {
		if pair := [2]int32{v.Src, v.Dst}; v.Src != v.Dst && v.Bytes+v.Messages > 0 {
			sums[pair] = Volume{v.Src, v.Dst, sums[pair].Bytes + v.Bytes, sums[pair].Messages + v.Messages}
		}
	}
	var between []Socket
	for _, node := range nodes {
		for _, volume := range node.Volumes {
			add(volume)
		}
		// Every node has a 127.0.0.1, so the other end is first looked for on the same one.
		between = append(between, joinSockets(node.Sockets, add)...)
	}
	joinSockets(between, add)
	return slices.SortedFunc(maps.Values(sums), func(a, b Volume) int { return cmp.Or(cmp.Compare(a.Src, b.Src), cmp.Compare(a.Dst, b.Dst)) })
}

// joinSockets adds the connections that have both ends among the sockets, and returns the other sockets.
func joinSockets(sockets []Socket, add func(Volume)) (unmatched []Socket) {
	byEnds := make(map[[2]netip.AddrPort]Socket, len(sockets))
	for _, socket := range sockets {
		byEnds[[2]netip.AddrPort{socket.Local, socket.Remote}] = socket
	}
	for _, socket := range sockets {
		other, found := byEnds[[2]netip.AddrPort{socket.Remote, socket.Local}]
		if !found {
			unmatched = append(unmatched, socket)
			continue
		}
		// Whichever end was seen later has the fuller count.
		bytes := max(socket.Sent, other.Received)
		add(Volume{socket.Rank, other.Rank, bytes, max(socket.Messages, min(bytes, 1))})
	}
	return unmatched
}
