package anneal

import "math"

// norm is a smooth stand-in for the largest of many figures: their p-norm, where
// p is 2 to the power of squarings. Unlike the largest, it notices every figure
// that comes near the top.
type norm struct {
	items     []item
	squarings int
	// unit is a recent largest figure. Powers are taken of figures over it.
	unit, perUnit float64
	sum, value    float64

	// touched and changes describe the moves being tried.
	touched          []int32
	changes          []change
	newSum, newValue float64
}

// item's figure is its amount times its price.
type item struct {
	amount, pending, price int64
	power                  float64
}

type change struct {
	index  int32
	amount int64
	power  float64
}

// leastSum keeps rounding from making the sum of powers negative.
const leastSum = 1e-12

func (n *norm) add(index int32, amount int64) {
	n.items[index].pending += amount
	n.touched = append(n.touched, index)
}

func (n *norm) power(figure int64) float64 {
	power := float64(figure) * n.perUnit
	for range n.squarings {
		power *= power
	}
	return float64(power)
}

func (n *norm) root(sum float64) float64 {
	if sum < leastSum {
		sum = leastSum
	}
	for range n.squarings {
		sum = math.Sqrt(sum)
	}
	return float64(sum * n.unit)
}

// settle gathers what add was given, and returns the change in the norm.
func (n *norm) settle() float64 {
	changes, sum := n.changes[:0], n.sum
	for _, index := range n.touched {
		if it := &n.items[index]; it.pending != 0 {
			amount := it.amount + it.pending
			power := n.power(amount * it.price)
			changes, sum, it.pending = append(changes, change{index, amount, power}), sum+(power-it.power), 0
		}
	}
	n.touched, n.changes, n.newSum, n.newValue = n.touched[:0], changes, sum, n.value
	if len(changes) > 0 {
		n.newValue = n.root(sum)
	}
	return n.newValue - n.value
}

func (n *norm) keep() {
	for _, c := range n.changes {
		n.items[c.index].amount, n.items[c.index].power = c.amount, c.power
	}
	n.sum, n.value = n.newSum, n.newValue
}

func (n *norm) largest() (largest int64) {
	for i := range n.items {
		largest = max(largest, n.items[i].amount*n.items[i].price)
	}
	return largest
}

// rescale sets p, and sums the powers afresh, which also clears any rounding drift.
func (n *norm) rescale(squarings int) {
	n.squarings, n.unit, n.sum = squarings, float64(max(n.largest(), 1)), 0
	n.perUnit = 1 / n.unit
	for i := range n.items {
		it := &n.items[i]
		if it.power = 0; it.amount != 0 {
			it.power = n.power(it.amount * it.price)
			n.sum += it.power
		}
	}
	n.value = n.root(n.sum)
}

// blame is an item's share of the norm.
func (n *norm) blame(index int32) float64 {
	return float64(n.items[index].power / max(n.sum, leastSum) * n.value)
}
