package transfer

import "math"

// factor bounds the makespan of LDT, PST or SDT, in units of the longest time that a port is held.
// The paper's factors leave out the barriers between batches; these charge a guard for each.
func (p *problem) factor(algorithm Algorithm) float64 {
	if len(p.pairs) == 0 {
		return 0
	}
	degree := p.busiestPort(func(*pair) float64 { return 1 })
	barrier, longest := p.guard/p.portBound(0), p.longestFirst()[0]
	switch algorithm {
	case LDT:
		return 2 * (1 + p.guard/p.shortest())
	case PST:
		batches := 2*degree - 1
		return 2*harmonic(batches) + (batches-1)*barrier
	default:
		batches := min(p.class(longest)*degree, float64(len(p.pairs)))
		return 4*math.Log2(max(2, p.weight(longest))) + (batches-1)*barrier
	}
}

// guarantee is zero where nothing is proven. Uneven paths hold a port for longer than its bytes need, and widen it by that much.
func (p *problem) guarantee(algorithm Algorithm) float64 {
	if p.sharesUplinks() || len(p.pairs) == 0 || (algorithm != LDT && algorithm != PST && algorithm != SDT) {
		return 0
	}
	return p.factor(algorithm) * p.portBound(0) / p.bound
}

func harmonic(terms float64) (sum float64) {
	for ; terms >= 1; terms-- {
		sum += 1 / terms
	}
	return sum
}
