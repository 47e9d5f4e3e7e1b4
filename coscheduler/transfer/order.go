package transfer

import "slices"

// sortKey is compared from its first figure on.
type sortKey [3]float64

// orderBy lists the pairs by rising key, and equal ones in the order they were asked for.
func (p *problem) orderBy(key func(*pair) sortKey) []int32 {
	type keyed struct {
		key  sortKey
		pair int32
	}
	sorted := make([]keyed, len(p.pairs))
	for i := range p.pairs {
		sorted[i] = keyed{key(&p.pairs[i]), int32(i)}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		for i := range a.key {
			if a.key[i] < b.key[i] {
				return -1
			} else if a.key[i] > b.key[i] {
				return 1
			}
		}
		return int(a.pair - b.pair)
	})
	order := make([]int32, len(sorted))
	for i := range sorted {
		order[i] = sorted[i].pair
	}
	return order
}

func (p *problem) busiestFirst() []int32 {
	return p.orderBy(func(pair *pair) sortKey {
		return sortKey{float64(p.requests[pair.request].rank), -pair.busiest, pair.length()}
	})
}

// entry is an item of a heap.
type entry struct {
	key float64
	id  int32
}

// heap has its least key at index 0. container/heap would allocate for each entry.
type heap []entry

func (h *heap) push(key float64, id int32) {
	*h = append(*h, entry{})
	entries, at := *h, len(*h)-1
	for ; at > 0 && entries[(at-1)/2].key > key; at = (at - 1) / 2 {
		entries[at] = entries[(at-1)/2]
	}
	entries[at] = entry{key, id}
}

func (h *heap) pop() entry {
	least, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.replaceLeast(last)
	}
	return least
}

func (h heap) replaceLeast(with entry) {
	at := 0
	for child := 1; child < len(h); at, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].key < h[child].key {
			child++
		}
		if with.key <= h[child].key {
			break
		}
		h[at] = h[child]
	}
	h[at] = with
}
