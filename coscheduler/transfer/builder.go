package transfer

import (
	"fmt"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// builder numbers the pairs and the links as the flows bring them.
type builder struct {
	*problem
	router *router
	// numbers holds one more than each link's index, by its number in the network.
	numbers []int32
	flows   int
	bytes   int64
	fastest cluster.Mbps
}

func (b *builder) addRequest(asked Request) error {
	if b.flows += len(asked.Flows); b.flows > MaxFlows {
		return fmt.Errorf("a plan has at most %d transfers", MaxFlows)
	}
	first, seen := len(b.pairs), make(map[[2]int32]int32, len(asked.Flows))
	b.pairs = slices.Grow(b.pairs, len(asked.Flows))
	for i, flow := range asked.Flows {
		ends, err := b.router.ends(flow)
		if err == nil && (flow.Bytes < 0 || flow.Bytes > MaxBytes-b.bytes) {
			err = fmt.Errorf("%d bytes are negative, or take the total past %v", flow.Bytes, cluster.Bytes(MaxBytes).Rounded())
		}
		if err != nil {
			return &FlowError{Flow: i, Cause: err}
		}
		b.bytes += flow.Bytes
		key := [2]int32{int32(ends[up]), int32(ends[down])}
		if earlier, repeated := seen[key]; repeated {
			b.pairs[earlier].bytes += flow.Bytes
		} else if flow.Bytes > 0 {
			seen[key] = int32(len(b.pairs))
			b.addPair(pair{request: int32(len(b.requests)), flow: int32(i), bytes: flow.Bytes}, ends)
		}
	}
	b.requests = append(b.requests, request{Request: asked, first: int32(first), last: int32(len(b.pairs))})
	return nil
}

func (b *builder) addPair(added pair, ends [2]int) {
	path := b.router.route(ends)
	added.rate, b.fastest = path.rate, max(b.fastest, path.rate)
	added.links = make([]int32, 2, 2+len(path.switches[up])+len(path.switches[down]))
	for side, node := range ends {
		port := b.link(node, side, link{isPort: true, capacity: path.ports[side]})
		added.links[side] = port
		for level, vertex := range path.switches[side] {
			uplink := b.link(vertex, side, link{capacity: b.router.uplinkCapacity(vertex)})
			added.links = append(added.links, uplink)
			if b.links[port].offeredTo == level {
				b.links[port].offeredTo++
				b.links[uplink].offered += min(path.ports[side], b.links[uplink].capacity)
			}
		}
	}
	b.pairs = append(b.pairs, added)
}

func (b *builder) link(vertex, direction int, fresh link) int32 {
	number := 2*vertex + direction
	if number >= len(b.numbers) {
		b.numbers = append(b.numbers, make([]int32, number+1-len(b.numbers))...)
	}
	if b.numbers[number] == 0 {
		b.links = append(b.links, fresh)
		b.numbers[number] = int32(len(b.links))
	}
	id := b.numbers[number] - 1
	b.links[id].capacity = max(b.links[id].capacity, fresh.capacity)
	return id
}

// FlowError says which flow of a request cannot be planned.
type FlowError struct {
	Flow  int
	Cause error
}

func (e *FlowError) Error() string { return fmt.Sprintf("transfer %d: %v", e.Flow+1, e.Cause) }
