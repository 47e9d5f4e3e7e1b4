package infer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/huddle-sched/huddle/cluster"
)

// RackLabel is the node label that declares a rack.
const RackLabel = "rack"

// Reconciled is the measured network with an operator's declarations worked in.
type Reconciled struct {
	Cluster cluster.Cluster
	// Renamed maps a measured switch to the declared name that it goes by.
	Renamed map[string]string
	// Contradictions are the declarations that the measurements overrule.
	Contradictions []string
}

// Reconcile lets declarations fill in what was not or cannot be measured: nodes
// without a probe, names, and switches that no test reveals. Measurements win
// where the two disagree. It takes measured over, and leaves declared as it is.
func Reconcile(measured, declared cluster.Cluster) Reconciled {
	if len(measured.Nodes) == 0 {
		return Reconciled{Cluster: declared}
	}
	r := &reconciler{Reconciled: Reconciled{Cluster: measured, Renamed: map[string]string{}},
		claimed: map[string]*cluster.Uplink{}, uplink: map[string]*cluster.Uplink{}, declared: declared}
	r.mergeNodes()
	if len(measured.Switches) == 0 {
		r.mergePairs()
	} else {
		r.mergeTree()
	}
	r.Cluster.Unreachable = append(r.Cluster.Unreachable, declared.Unreachable...)
	return r.Reconciled
}

type reconciler struct {
	Reconciled
	declared cluster.Cluster
	// claimed has the declared uplink of each node and switch; uplink has those of the result's switches.
	claimed, uplink    map[string]*cluster.Uplink
	root, declaredRoot string
}

func (r *reconciler) contradict(format string, args ...any) {
	r.Contradictions = append(r.Contradictions, fmt.Sprintf(format, args...))
}

// mergeNodes lists the declared nodes first, in their order. A probe takes over the node of its name.
func (r *reconciler) mergeNodes() {
	probed := map[string]cluster.Node{}
	for _, node := range r.Cluster.Nodes {
		probed[node.Name] = node
	}
	var nodes []cluster.Node
	for _, node := range r.declared.Nodes {
		r.claimed[node.Name] = node.Uplink
		labels := node.Labels
		if reported, taken := probed[node.Name]; !taken {
			node.Uplink, node.Position = nil, nil
		} else if node = reported; len(labels) > 0 {
			node.Labels = maps.Clone(labels)
			maps.Copy(node.Labels, reported.Labels)
		}
		nodes = append(nodes, node)
	}
	r.Cluster.Nodes = slices.Concat(nodes, filter(r.Cluster.Nodes, func(node cluster.Node) bool {
		_, listed := r.claimed[node.Name]
		return !listed
	}))
}

func (r *reconciler) mergePairs() {
	listed := map[cluster.Ends]int{}
	for i, pair := range r.Cluster.Links {
		listed[pairOf(pair.From, pair.To)] = i
	}
	for _, pair := range r.declared.Links {
		if i, measured := listed[pairOf(pair.From, pair.To)]; measured {
			r.check("the path between "+pair.From+" and "+pair.To, &r.Cluster.Links[i].Link, pair.Link)
		} else {
			r.Cluster.Links = append(r.Cluster.Links, pair)
		}
	}
}

// check holds a declared bandwidth against the measured one, and uses it where the tests could not tell.
func (r *reconciler) check(what string, measured *cluster.Link, declared cluster.Link) {
	switch {
	case !declared.Origin.IsDeclared():
	case measured.Origin == cluster.Assumed || measured.Origin == cluster.Inferred ||
		(measured.Origin == cluster.LowerBound && declared.Bandwidth >= measured.Bandwidth):
		measured.Bandwidth, measured.Origin = declared.Bandwidth, cluster.Declared
	case differs(declared.Bandwidth, measured.Bandwidth):
		r.contradict("%s is declared as %v but measures %v", what, declared.Bandwidth, measured.Bandwidth)
	}
}
