package infer

import (
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// vertex is a host or a switch, with its uplink.
type vertex struct {
	name     string
	isHost   bool
	parent   *vertex
	children []*vertex
	// link has no bandwidth until it is measured.
	link cluster.Link
}

func (v *vertex) adopt(children ...*vertex) {
	for _, child := range slices.Clone(children) {
		child.detach()
		child.parent = v
		v.children = append(v.children, child)
	}
}

func (v *vertex) detach() {
	if v.parent != nil {
		v.parent.children = slices.DeleteFunc(v.parent.children, func(sibling *vertex) bool { return sibling == v })
		v.parent = nil
	}
}

// dissolve hands a switch's children to the switch above it.
func (v *vertex) dissolve() {
	v.parent.adopt(v.children...)
	v.detach()
}

func (v *vertex) siblings() []*vertex {
	return filter(v.parent.children, func(sibling *vertex) bool { return sibling != v })
}

// subtree lists v and all below it, children before their parents.
func (v *vertex) subtree() []*vertex {
	var all []*vertex
	for _, child := range v.children {
		all = append(all, child.subtree()...)
	}
	return append(all, v)
}

func (v *vertex) hosts() []*vertex { return filter(v.subtree(), isHost) }

func (v *vertex) switches() []*vertex { return filter(v.subtree(), isSwitch) }

// racks lists the switches below v that have only hosts.
func (v *vertex) racks() []*vertex {
	return filter(v.switches(), func(below *vertex) bool { return below != v && below.isRack() })
}

func (v *vertex) isRack() bool { return !v.isHost && !slices.ContainsFunc(v.children, isSwitch) }

func (v *vertex) holds(other *vertex) bool {
	for other != nil && other != v {
		other = other.parent
	}
	return other == v
}

func (v *vertex) clone(hosts map[string]*vertex) *vertex {
	twin := &vertex{name: v.name, isHost: v.isHost, link: v.link}
	if v.isHost {
		hosts[v.name] = twin
	}
	for _, child := range v.children {
		twin.adopt(child.clone(hosts))
	}
	return twin
}

func childrenOf(switches []*vertex) (children []*vertex) {
	for _, sw := range switches {
		children = append(children, sw.children...)
	}
	return children
}

func isHost(v *vertex) bool   { return v.isHost }
func isSwitch(v *vertex) bool { return !v.isHost }

func capacity(vertices ...*vertex) (sum cluster.Mbps) {
	for _, v := range vertices {
		sum += v.link.Bandwidth
	}
	return sum
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// interleave takes the first of each list, then the second of each, and so on.
func interleave[T any](lists [][]T) []T {
	var mixed []T
	for depth := 0; len(lists) > 0; depth++ {
		lists = filter(lists, func(list []T) bool { return depth < len(list) })
		for _, list := range lists {
			mixed = append(mixed, list[depth])
		}
	}
	return mixed
}
