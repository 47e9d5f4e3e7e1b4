package anneal

import "slices"

const (
	// maxAssignmentHosts bounds the square tables of an assignment.
	maxAssignmentHosts = 256
	// swapWork is the work of looking at one swap, and rowWork of updating 4 entries of the table.
	swapWork = 3
	rowWork  = 2
	// A swap's cost here is a sum of many like terms, and freezes in a narrow band of temperature.
	assignmentHeat   = 0.4
	assignmentCoolTo = 0.25
	// From quenchProgress on, only swaps that gain are made.
	quenchProgress = 0.98
	// allowanceTable is how many allowances are drawn ahead.
	allowanceTable = 16 * maxAssignmentHosts
)

// isAssignment reports whether the search is a quadratic assignment of modest size:
// the total cost, on pairs, with a rank to a host.
func (a *Arena) isAssignment() bool {
	return a.byTotal && !a.isTree && !a.broken && a.hosts <= maxAssignmentHosts &&
		slices.Max(a.slots) == 1
}

// term is one product in the cost: messages and latency, or bytes and time per byte.
type term struct {
	// volume is by two ranks, and price by two hosts.
	volume, price []int64
}

// assignment prices a swap in constant time, from a table of what each rank would
// cost on each host. Idle ranks stand on the empty hosts.
type assignment struct {
	size, ranks int
	terms       []term
	host        []int32
	table       []int64
	gap         []int64
	total, work int64
}

func (a *Arena) newAssignment(nodes []int32) *assignment {
	size, l := int(a.hosts), a.newLayout(nodes)
	q := &assignment{size: size, ranks: int(a.ranks), host: l.host, table: make([]int64, size*size), gap: make([]int64, size)}
	for host := range int32(size) {
		if l.count(host) == 0 {
			q.host = append(q.host, host)
		}
	}
	messages, bytes := term{make([]int64, size*size), make([]int64, size*size)}, term{make([]int64, size*size), make([]int64, size*size)}
	for i, via := range a.routes {
		messages.price[i], bytes.price[i] = int64(via.latency), int64(via.perByte)
	}
	for rank := range q.ranks {
		for _, flow := range a.of(int32(rank)) {
			messages.volume[rank*size+int(flow.peer)], bytes.volume[rank*size+int(flow.peer)] = int64(flow.messages), int64(flow.bytes)
		}
	}
	for _, t := range []term{messages, bytes} {
		if slices.Max(t.volume) == 0 {
			continue
		}
		q.terms = append(q.terms, t)
		for i, volume := range t.volume {
			q.addRow(i/size, volume, q.row(t.price, int(q.host[i%size])))
		}
	}
	return q
}

func (q *assignment) row(square []int64, index int) []int64 { return square[index*q.size:][:q.size] }

func (q *assignment) addRow(rank int, volume int64, prices []int64) {
	if volume == 0 {
		return
	}
	q.work += int64(q.size * rowWork / 4)
	row := q.row(q.table, rank)[:len(prices)]
	for ; len(prices) >= 4 && len(row) >= 4; row, prices = row[4:], prices[4:] {
		row[0] += volume * prices[0]
		row[1] += volume * prices[1]
		row[2] += volume * prices[2]
		row[3] += volume * prices[3]
	}
	for host, price := range prices {
		row[host] += volume * price
	}
}

// change is what swapping two ranks would add to the total.
func (q *assignment) change(a, b int) int64 {
	rowA, rowB, hostA, hostB := a*q.size, b*q.size, int(q.host[a]), int(q.host[b])
	change := q.table[rowA+hostB] - q.table[rowA+hostA] + q.table[rowB+hostA] - q.table[rowB+hostB]
	for i := range q.terms {
		change += 2 * q.terms[i].volume[rowA+b] * q.terms[i].price[hostA*q.size+hostB]
	}
	return change
}

func (q *assignment) swap(a, b int) {
	for _, t := range q.terms {
		pricesA, pricesB := q.row(t.price, int(q.host[a])), q.row(t.price, int(q.host[b]))
		for host := range q.gap {
			q.gap[host] = pricesB[host] - pricesA[host]
		}
		volumesA, volumesB := q.row(t.volume, a), q.row(t.volume, b)
		for rank := range q.ranks {
			q.addRow(rank, volumesA[rank]-volumesB[rank], q.gap)
		}
		q.work += int64(2 * q.size)
	}
	q.host[a], q.host[b] = q.host[b], q.host[a]
}

// annealAssignment sweeps over all swaps in turn, cooling after each sweep.
func (a *Arena) annealAssignment(run Run) []int32 {
	q := a.newAssignment(run.Start)
	search := a.newSearch(run)
	hottest := run.Heat * assignmentHeat * search.typicalStep()
	best, bestTotal := slices.Clone(q.host[:q.ranks]), q.total
	// Allowances come from a table, entered at a random place for each rank.
	allowances := make([]float64, allowanceTable)
	for i := range allowances {
		allowances[i] = search.allowance()
	}
	for progress := run.Pace(q.work); progress < 1; progress = run.Pace(q.work) {
		temperature := hottest * fade(assignmentCoolTo, progress)
		if progress > quenchProgress {
			temperature = 0
		}
		for end := q.work + leastEpochWork; q.work < end; {
			for first := range q.ranks {
				allowance := allowances[search.below(int32(len(allowances)-q.size)):]
				allowance[0] = search.allowance()
				q.work += int64(swapWork * (q.size - first))
				for second := first + 1; second < q.size; second++ {
					change := q.change(first, second)
					if change == 0 || float64(change) > temperature*allowance[second] {
						continue
					}
					q.swap(first, second)
					if q.total += change; q.total < bestTotal {
						bestTotal = q.total
						copy(best, q.host)
					}
				}
			}
		}
	}
	return a.nodes(best)
}
