package cluster

import "math"

// Position places a node in a low-rank model of latency, which stands in for
// the pairs that a cluster without a tree does not list.
type Position struct {
	Coordinates []float64    `json:"coordinates_us"`
	Height      Microseconds `json:"height_us" doc:"Paid on every path to or from the node."`
}

// LatencyTo returns the modelled one-way latency. Both positions have as many coordinates.
func (p *Position) LatencyTo(other *Position) Microseconds {
	var squares float64
	for axis, x := range p.Coordinates {
		gap := x - other.Coordinates[axis]
		// The conversion forbids a fused multiply-add, which would differ between machines.
		squares += float64(gap * gap)
	}
	return Microseconds(math.Sqrt(squares)) + p.Height + other.Height
}
