package latency

import (
	"math"
	"slices"
)

const (
	// quantileValues bounds the values sorted for one quantile.
	quantileValues = 1000
	// deviationsPerMedian turns a median absolute error into a normal standard deviation.
	deviationsPerMedian = 1.4826
)

// quantile is exact for short lists, taken from an even spread of long ones, and zero for none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	spread := make([]float64, min(len(values), quantileValues))
	for i := range spread {
		spread[i] = values[i*len(values)/len(spread)]
	}
	slices.Sort(spread)
	rank := share * float64(len(spread)-1)
	below, above := spread[int(rank)], spread[int(math.Ceil(rank))]
	return below + (above-below)*(rank-math.Floor(rank))
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// deviation is a standard deviation about centre that outliers do not move.
func deviation(values []float64, centre float64) float64 {
	gaps := make([]float64, len(values))
	for i, value := range values {
		gaps[i] = math.Abs(value - centre)
	}
	return deviationsPerMedian * median(gaps)
}

// misfit is the error of a prediction as a log ratio, positive where the sample is slower.
func misfit(sample, predicted float64) float64 {
	return math.Log(sample / max(predicted, resolution))
}

// trust is the Cauchy weight of an error: 1 for none, a half at scale.
func trust(err, scale float64) float64 { return 1 / (1 + square(err/scale)) }

func square(x float64) float64 { return x * x }

func dot(x, y []float64) float64 {
	var sum float64
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// addScaled adds factor times x to sum.
func addScaled(sum []float64, factor float64, x []float64) {
	for i, value := range x {
		sum[i] += factor * value
	}
}
