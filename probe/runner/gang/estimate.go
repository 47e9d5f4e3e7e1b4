//go:build linux

package gang

import (
	"math"
	"time"
)

const (
	// mostDrift is the most by which Linux lets time services bend a clock.
	mostDrift = 500e-6
	// wander allows for a drift that has changed since it was measured.
	wander = 2e-6
	// driftWindow is how many readings the drift is taken over.
	driftWindow = 32
)

// Reading says that at a moment on the local clock, the reference's was ahead by Offset, give or take Error.
type Reading struct{ At, Offset, Error time.Duration }

// Estimate is what a node knows of the reference's clock.
type Estimate struct {
	// Best is the reading that the offset is carried forward from.
	Best              Reading
	Drift, DriftError float64

	recent []Reading
}

// known is false until the first reading.
func (e *Estimate) known() bool { return e.DriftError > 0 }

// at carries the best reading forward to a moment on the local clock.
func (e *Estimate) at(local time.Duration) Reading {
	age := local - e.Best.At
	return Reading{local, e.Best.Offset + scale(age, e.Drift), e.Best.Error + scale(age.Abs(), e.DriftError)}
}

func (e *Estimate) add(reading Reading) {
	expected := e.at(reading.At)
	// Both cannot be right, so the reference has restarted or changed its pace.
	if !e.known() || (reading.Offset-expected.Offset).Abs() > reading.Error+expected.Error {
		*e = Estimate{Best: reading, DriftError: mostDrift, recent: []Reading{reading}}
		return
	}
	if reading.Error <= expected.Error {
		e.Best = reading
	}
	// The old figure counts for a little less each time, so that it gives way in the end.
	e.DriftError = math.Min(e.DriftError+wander/driftWindow, mostDrift)
	for _, earlier := range e.recent {
		span := float64(reading.At - earlier.At)
		if driftError := float64(reading.Error+earlier.Error)/span + wander; span > 0 && driftError < e.DriftError {
			e.Drift, e.DriftError = float64(reading.Offset-earlier.Offset)/span, driftError
		}
	}
	e.recent = append(e.recent[max(0, len(e.recent)-driftWindow+1):], reading)
}
