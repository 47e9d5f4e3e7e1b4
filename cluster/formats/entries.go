package formats

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"

	"github.com/huddle-sched/huddle/cluster"
)

// The entries below are the cluster's types with pointers laid over the
// required numbers, so that a missing one does not pass for zero.

var errMissing = errors.New("missing")

// entry is one element of a list in the file. Its error comes with the field at fault.
type entry[T any] interface {
	resolve() (value T, field string, err error)
}

type nodeEntry struct {
	cluster.Node
	CPUs   *whole `json:"cpus"`
	GPUs   whole  `json:"gpus"`
	CPUMHz whole  `json:"cpu_mhz"`
	// Memory is decoded apart, since the decoder would not name the field in its error.
	Memory json.RawMessage `json:"memory"`
	Uplink *uplinkEntry    `json:"uplink"`
}

func (e nodeEntry) resolve() (node cluster.Node, field string, err error) {
	if e.CPUs == nil {
		return node, "cpus", errMissing
	}
	node = e.Node
	node.CPUs, node.GPUs, node.CPUMHz = int(*e.CPUs), int(e.GPUs), int(e.CPUMHz)
	if e.Memory != nil {
		if err := node.Memory.UnmarshalJSON(e.Memory); err != nil {
			return node, "memory", err
		}
	}
	node.Uplink, field, err = e.Uplink.resolve()
	return node, field, err
}

// whole is an int that may be written 8.0 or 2.4e3, as scripts do.
type whole int

func (w *whole) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(string(data), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return &json.UnmarshalTypeError{Value: string(data), Type: reflect.TypeFor[int]()}
	}
	*w = whole(value)
	return nil
}

type switchEntry struct {
	Name   string       `json:"name"`
	Uplink *uplinkEntry `json:"uplink"`
}

func (e switchEntry) resolve() (cluster.Switch, string, error) {
	uplink, field, err := e.Uplink.resolve()
	return cluster.Switch{Name: e.Name, Uplink: uplink}, field, err
}

type uplinkEntry struct {
	To string `json:"to"`
	linkEntry
}

func (e *uplinkEntry) resolve() (*cluster.Uplink, string, error) {
	if e == nil {
		return nil, "", nil
	}
	if e.To == "" {
		return nil, "uplink.to", errMissing
	}
	link, field, err := e.linkEntry.resolve()
	return &cluster.Uplink{To: e.To, Link: link}, "uplink." + field, err
}

type pairEntry struct {
	endsEntry
	linkEntry
}

func (e pairEntry) resolve() (pair cluster.Pair, field string, err error) {
	if pair.Ends, field, err = e.endsEntry.resolve(); err == nil {
		pair.Link, field, err = e.linkEntry.resolve()
	}
	return pair, field, err
}

type endsEntry cluster.Ends

func (e endsEntry) resolve() (ends cluster.Ends, field string, err error) {
	switch {
	case e.From == "":
		return ends, "from", errMissing
	case e.To == "":
		return ends, "to", errMissing
	}
	return cluster.Ends(e), "", nil
}

type linkEntry struct {
	cluster.Link
	Latency   *cluster.Microseconds `json:"latency_us"`
	Bandwidth *cluster.Mbps         `json:"bandwidth_mbps"`
}

func (e linkEntry) resolve() (link cluster.Link, field string, err error) {
	switch {
	case e.Latency == nil:
		return link, "latency_us", errMissing
	case e.Bandwidth == nil:
		return link, "bandwidth_mbps", errMissing
	}
	link = e.Link
	link.Latency, link.Bandwidth = *e.Latency, *e.Bandwidth
	return link, "", nil
}
