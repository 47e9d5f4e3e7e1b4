package cluster

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a cluster, all far above real use.
const (
	MaxNodes       = 200_000
	MaxCPUs        = 1 << 16
	MaxNameLength  = 253
	MaxLabels      = 64
	maxCoordinates = 64
	minBandwidth   = Mbps(1e-3)
	maxBandwidth   = Mbps(1e10)
	maxLatency     = Microseconds(1e9)
)

// CheckName refuses names that a launcher's host file could not hold as one word.
func CheckName(name string) error {
	breaksWord := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	switch {
	case name == "":
		return errors.New("a name is required")
	case len(name) > MaxNameLength:
		return fmt.Errorf("a name has at most %d bytes", MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, breaksWord):
		return fmt.Errorf("%q holds a space or a control character", name)
	case name[0] == '-':
		return fmt.Errorf("%q starts with a dash, which ssh would read as an option", name)
	}
	return nil
}

func fieldError(list string, index int, field string, err error) error {
	return fmt.Errorf("%s: %w", strings.TrimSuffix(fmt.Sprintf("%s[%d].%s", list, index, field), "."), err)
}

func (n *Network) vertexError(vertex int, field string, err error) error {
	err = fmt.Errorf("%w (at %q)", err, n.Name(vertex))
	if nodes := len(n.cluster.Nodes); vertex >= nodes {
		return fieldError("switches", vertex-nodes, field, err)
	}
	return fieldError("nodes", vertex, field, err)
}

func (n *Network) indexNames() error {
	n.vertex = make(map[string]int, n.Vertices())
	for vertex := range n.Vertices() {
		if _, taken := n.vertex[n.Name(vertex)]; taken {
			return n.vertexError(vertex, "name", errors.New("another node or switch has this name"))
		}
		n.vertex[n.Name(vertex)] = vertex
	}
	return nil
}

func (n *Network) resolve(ends Ends) (pair [2]int, err error) {
	for i, name := range []string{ends.From, ends.To} {
		var known bool
		if pair[i], known = n.Node(name); !known {
			return pair, fmt.Errorf("there is no node %q", name)
		}
	}
	if pair[0] == pair[1] {
		return pair, fmt.Errorf("both ends are %q", ends.From)
	}
	return pair, nil
}

// validate checks each entry alone; NewNetwork checks how they refer to each other.
func validate(c Cluster) error {
	if len(c.Nodes) > MaxNodes || len(c.Switches) > MaxNodes {
		return fmt.Errorf("a cluster has at most %d nodes and as many switches", MaxNodes)
	}
	axes := -1
	for i, node := range c.Nodes {
		if field, err := node.check(); err != nil {
			return fieldError("nodes", i, field, err)
		}
		if node.Position == nil {
			continue
		}
		if axes >= 0 && len(node.Position.Coordinates) != axes {
			return fieldError("nodes", i, "position.coordinates_us", fmt.Errorf("earlier nodes have %d", axes))
		}
		axes = len(node.Position.Coordinates)
	}
	for i, sw := range c.Switches {
		if err := CheckName(sw.Name); err != nil {
			return fieldError("switches", i, "name", err)
		}
		if field, err := sw.Uplink.check(); err != nil {
			return fieldError("switches", i, field, err)
		}
	}
	for i, pair := range c.Links {
		if field, err := pair.check(); err != nil {
			return fieldError("links", i, field, err)
		}
	}
	return nil
}

// Check reports the first field of the node that is out of range.
func (n Node) Check() error {
	if field, err := n.check(); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (n Node) check() (field string, err error) {
	if err := CheckName(n.Name); err != nil {
		return "name", err
	}
	if n.Address != "" {
		if err := CheckName(n.Address); err != nil {
			return "address", err
		}
	}
	switch {
	case n.CPUs < 0 || n.CPUs > MaxCPUs:
		return "cpus", outOfRange(n.CPUs, 0, MaxCPUs)
	case n.GPUs < 0 || n.GPUs > MaxCPUs:
		return "gpus", outOfRange(n.GPUs, 0, MaxCPUs)
	case n.CPUMHz < 0:
		return "cpu_mhz", errors.New("is negative")
	case n.Memory < 0:
		return "memory", errors.New("is negative")
	case len(n.Labels) > MaxLabels:
		return "labels", fmt.Errorf("a node has at most %d", MaxLabels)
	case n.Position != nil && !n.Position.inRange():
		return "position", fmt.Errorf("needs up to %d coordinates and a height, all within %g", maxCoordinates, float64(maxLatency))
	}
	if err := n.Origin.check(); err != nil {
		return "origin", err
	}
	return n.Uplink.check()
}

func (p *Position) inRange() bool {
	for _, x := range p.Coordinates {
		if !within(Microseconds(math.Abs(x)), 0, maxLatency) {
			return false
		}
	}
	return len(p.Coordinates) <= maxCoordinates && within(p.Height, 0, maxLatency)
}

func (u *Uplink) check() (field string, err error) {
	if u == nil {
		return "", nil
	}
	field, err = u.Link.check()
	return "uplink." + field, err
}

func (l Link) check() (field string, err error) {
	switch {
	case !within(l.Latency, 0, maxLatency):
		return "latency_us", outOfRange(float64(l.Latency), 0, float64(maxLatency))
	case !within(l.Bandwidth, minBandwidth, maxBandwidth):
		return "bandwidth_mbps", outOfRange(float64(l.Bandwidth), float64(minBandwidth), float64(maxBandwidth))
	case !within(l.SingleFlow, 0, maxBandwidth):
		return "single_flow_mbps", outOfRange(float64(l.SingleFlow), 0, float64(maxBandwidth))
	case !within(l.Load, 0, maxBandwidth):
		return "load_mbps", outOfRange(float64(l.Load), 0, float64(maxBandwidth))
	}
	return "origin", l.Origin.check()
}

func (o Origin) check() error {
	switch o {
	case "", Declared, Measured, Inferred, LowerBound, Assumed:
		return nil
	}
	return fmt.Errorf("%q is none of declared, measured, inferred, lower_bound and assumed", o)
}

// within is false for NaN.
func within[T ~float64](value, least, most T) bool { return value >= least && value <= most }

func outOfRange[T int | float64](value, least, most T) error {
	return fmt.Errorf("must be from %v to %v, not %v", least, most, value)
}
