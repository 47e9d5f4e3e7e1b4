package latency

import (
	"errors"
	"fmt"
	"math"

	"github.com/huddle-sched/huddle/cluster"
)

// oneWayPerRoundTrip turns a round trip in milliseconds into one-way microseconds.
const oneWayPerRoundTrip = 500

// Complete fills the NaN gaps of a square matrix of round trips in
// milliseconds. Given cells stay as they are, the diagonal is zero, and a gap
// opposite a given cell takes its value. The model is in one-way microseconds,
// and is fitted to the mean of each pair's two directions.
func Complete(roundTripsMs [][]float64) ([][]float64, *Model, error) {
	if err := checkMatrix(roundTripsMs); err != nil {
		return nil, nil, err
	}
	nodes := len(roundTripsMs)
	var samples []Sample
	for a := range nodes {
		for b := range a {
			if mean := (cell(roundTripsMs, a, b) + cell(roundTripsMs, b, a)) / 2; !math.IsNaN(mean) {
				samples = append(samples, Sample{a, b, cluster.Microseconds(mean * oneWayPerRoundTrip)})
			}
		}
	}
	if nodes > 1 && len(samples) == 0 {
		return nil, nil, errors.New("no pair has a round trip: give at least one")
	}
	model := Fit(nodes, samples)
	full := make([][]float64, nodes)
	for a := range nodes {
		full[a] = make([]float64, nodes)
		for b := range a {
			full[a][b], full[b][a] = cell(roundTripsMs, a, b), cell(roundTripsMs, b, a)
			if math.IsNaN(full[a][b]) {
				estimate := float64(model.Estimate(a, b)) / oneWayPerRoundTrip
				full[a][b], full[b][a] = estimate, estimate
			}
		}
	}
	return full, model, nil
}

// cell is the figure from a to b or, failing that, the one from b to a.
func cell(matrix [][]float64, a, b int) float64 {
	if math.IsNaN(matrix[a][b]) {
		return matrix[b][a]
	}
	return matrix[a][b]
}

func checkMatrix(matrix [][]float64) error {
	for a, row := range matrix {
		if len(row) != len(matrix) {
			return fmt.Errorf("row %d has %d cells, but a square matrix of %d rows needs as many", a+1, len(row), len(matrix))
		}
		for b, value := range row {
			if a != b && (value < 0 || value*oneWayPerRoundTrip > longest) {
				return fmt.Errorf("row %d, column %d: %g is not a round trip from 0 to %.0f ms", a+1, b+1, value, longest/oneWayPerRoundTrip)
			}
		}
	}
	return nil
}
