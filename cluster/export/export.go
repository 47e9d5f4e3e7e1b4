// Package export writes a network's topology for Slurm and Kubernetes.
//
// A changed file makes its reader reconfigure, so exports hold names and membership alone, in a fixed order.
package export

import (
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// Format is one scheduler's description of a topology.
type Format struct {
	Name  string
	Write func(top *Switch) (string, error)
}

// Formats lists every format.
func Formats() []Format {
	return []Format{
		{"slurm", slurmTree}, {"slurm-block", slurmBlocks}, {"slurm-yaml", slurmYAML},
		{"labels", labelCommands}, {"kueue", kueueTopology}, {"volcano", volcanoHyperNodes},
	}
}

// Switch has either nodes or switches below it, as schedulers demand.
type Switch struct {
	Name     string
	Nodes    []string
	Switches []*Switch
	// Tier is 1 for a switch of nodes, and otherwise one more than the highest below.
	Tier int
}

// Arrange returns the top switch of a network. If any nodes are listed, it holds exactly
// those, with the ones that the network lacks under a switch of their own.
func Arrange(network *cluster.Network, listed []string) (top *Switch, err error) {
	a := arranger{network: network, wanted: make([]bool, len(network.Nodes())), given: map[string]bool{}}
	var unknown []string
	for _, name := range listed {
		if node, known := network.Node(name); known {
			a.wanted[node] = true
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(listed) == 0 {
		a.wanted = slices.Repeat([]bool{true}, len(a.wanted))
	}
	switch {
	case len(a.wanted) == 0:
		return nil, errors.New("the network has no nodes yet")
	case !slices.Contains(a.wanted, true):
		return nil, fmt.Errorf("the network has none of the listed nodes: it has names such as %q, and the list %q", network.Name(0), listed[0])
	case network.IsTree():
		top = a.below(network.Root())
	default:
		if top, err = a.groupPairs(); err != nil {
			return nil, err
		}
	}
	if len(unknown) == 0 {
		return top, nil
	}
	unprobed := leaf(a.newName("unprobed"), unknown)
	if top.Tier == 1 {
		return parent(a.newName("top"), []*Switch{top, unprobed}), nil
	}
	return parent(top.Name, append(top.Switches, unprobed)), nil
}

type arranger struct {
	network *cluster.Network
	// wanted is by node number.
	wanted []bool
	given  map[string]bool
}

// below returns nil for a switch with no wanted node under it.
func (a arranger) below(vertex int) *Switch {
	var nodes []string
	var switches []*Switch
	for _, child := range a.network.Children(vertex) {
		if child >= len(a.wanted) {
			if lower := a.below(child); lower != nil {
				switches = append(switches, lower)
			}
		} else if a.wanted[child] {
			nodes = append(nodes, a.network.Name(child))
		}
	}
	switch name := a.network.Name(vertex); {
	case nodes == nil && switches == nil:
		return nil
	case switches == nil:
		return leaf(name, nodes)
	case nodes == nil:
		return parent(name, switches)
	default:
		return parent(name, append(switches, leaf(a.newName(name+"-nodes"), nodes)))
	}
}

// newName returns a name that nothing else in the network has.
func (a arranger) newName(name string) string {
	if _, taken := a.network.Vertex(name); taken || a.given[name] {
		return a.newName(name + "-switch")
	}
	a.given[name] = true
	return name
}

func leaf(name string, nodes []string) *Switch {
	slices.SortFunc(nodes, cluster.CompareNames)
	return &Switch{Name: name, Nodes: slices.Compact(nodes), Tier: 1}
}

func parent(name string, switches []*Switch) *Switch {
	slices.SortFunc(switches, func(a, b *Switch) int { return cluster.CompareNames(a.Name, b.Name) })
	highest := slices.MaxFunc(switches, func(a, b *Switch) int { return a.Tier - b.Tier })
	return &Switch{Name: name, Switches: switches, Tier: highest.Tier + 1}
}

// all lists the switch and those under it, each after its children.
func (s *Switch) all() (list []*Switch) {
	for _, lower := range s.Switches {
		list = append(list, lower.all()...)
	}
	return append(list, s)
}

func (s *Switch) leaves() []*Switch {
	return slices.DeleteFunc(s.all(), func(lower *Switch) bool { return lower.Tier > 1 })
}

// naming is a scheduler's rule for names.
type naming struct {
	switches, nodes *regexp.Regexp
	// nodeRule says in words what nodes matches.
	nodeRule string
}

const maxSlugLength = 40

var outsideSlug = regexp.MustCompile(`[^a-z0-9]+`)

// of returns the switch's name, or a stand-in if the scheduler would refuse that.
func (n naming) of(s *Switch) string {
	if n.switches.MatchString(s.Name) {
		return s.Name
	}
	slug := outsideSlug.ReplaceAllString(strings.ToLower(s.Name), "-")
	return strings.TrimLeft(fmt.Sprintf("%.*s-%08x", maxSlugLength, slug, crc32.ChecksumIEEE([]byte(s.Name))), "-")
}

// check refuses a node's name, for which nothing can stand in.
func (n naming) check(top *Switch) error {
	for _, s := range top.leaves() {
		if at := slices.IndexFunc(s.Nodes, func(node string) bool { return !n.nodes.MatchString(node) }); at >= 0 {
			return fmt.Errorf("the node %q cannot be exported: %s", s.Nodes[at], n.nodeRule)
		}
	}
	return nil
}
