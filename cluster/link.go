package cluster

import "time"

// Origin says how a figure came to be believed.
type Origin string

const (
	// Declared figures were written by an operator. An empty Origin means the same.
	Declared Origin = "declared"
	// Measured figures were read from a test of that very link or pair.
	Measured Origin = "measured"
	// Inferred figures follow from tests of other pairs.
	Inferred Origin = "inferred"
	// LowerBound marks a link that carried all that the tests could offer.
	LowerBound Origin = "lower_bound"
	// Assumed figures stand in for unknown ones, and are as bad as the worst known.
	Assumed Origin = "assumed"
)

// IsDeclared reports whether an operator, not Huddle, is the source.
func (o Origin) IsDeclared() bool { return o == "" || o == Declared }

// Link is one full-duplex link of a tree, or a whole path.
type Link struct {
	Latency    Microseconds `json:"latency_us" doc:"One way."`
	Bandwidth  Mbps         `json:"bandwidth_mbps" doc:"Capacity of each direction."`
	SingleFlow Mbps         `json:"single_flow_mbps,omitempty" doc:"The rate of one TCP stream, where that is clearly below the capacity."`
	Load       Mbps         `json:"load_mbps,omitempty" doc:"Traffic seen on the link now."`
	Origin     Origin       `json:"origin,omitempty" doc:"declared (the default), measured, inferred, lower_bound or assumed."`
	MeasuredAt time.Time    `json:"measured_at,omitzero"`
	Stale      bool         `json:"stale,omitempty" doc:"The figure is overdue for another test."`
}

// unknownLink stands in where nothing at all is known of the network.
var unknownLink = Link{Latency: 50, Bandwidth: 1000, Origin: Assumed}

// Worst returns the link to assume for an unknown one: unknown never passes for fast.
func Worst(known []Link) Link {
	if len(known) == 0 {
		return unknownLink
	}
	worst := Link{Bandwidth: known[0].Bandwidth, Origin: Assumed}
	for _, link := range known {
		worst.Latency = max(worst.Latency, link.Latency)
		worst.Bandwidth = min(worst.Bandwidth, link.Bandwidth)
	}
	return worst
}
