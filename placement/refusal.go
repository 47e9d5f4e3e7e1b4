package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/placement/internal/topology"
)

// The needs that a Shortfall names, beside the values of NodeState.Unavailable.
const (
	needCPUs        = "cpus"
	needMemory      = "memory"
	needGPUs        = "gpus"
	needSelector    = "selector"
	needInclude     = "include"
	needExclude     = "exclude"
	needPerNode     = "ranks_per_node"
	needArch        = "arch"
	needOneSwitch   = "one_switch"
	needUnreachable = "unreachable"
)

// Refusal says why a job does not fit.
type Refusal struct {
	Ranks int
	// Room is the ranks that would fit now.
	Room int
	// Never is set when the job could not fit even if every node were idle and alive.
	Never bool
	// Shortfalls come commonest first.
	Shortfalls []Shortfall
}

// Shortfall counts the nodes that one need rules out, or keeps from holding more ranks.
type Shortfall struct {
	// Need is "cpus", "memory", "gpus", "selector", "include", "exclude", "arch",
	// "ranks_per_node", "one_switch", "unreachable", or the state of an unavailable node.
	Need  string
	Nodes int
}

var shortfallPhrases = map[string]string{
	needCPUs:        "short of CPUs",
	needMemory:      "short of memory",
	needGPUs:        "short of GPUs",
	needSelector:    "not matching the selectors",
	needInclude:     "not included",
	needExclude:     "excluded",
	needPerNode:     "held to the ranks per node",
	needArch:        "of another architecture",
	needOneSwitch:   "on other switches",
	needUnreachable: "cut off from others",
}

func (s Shortfall) String() string {
	return counted(s.Nodes, "node") + " " + cmp.Or(shortfallPhrases[s.Need], s.Need)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

func (r *Refusal) Error() string {
	reasons := make([]string, len(r.Shortfalls))
	for i, shortfall := range r.Shortfalls {
		reasons[i] = shortfall.String()
	}
	advice := "wait for nodes to come free or come back, or ask for less"
	if r.Never {
		advice = "it would not fit on the idle cluster either, so ask for less or add nodes"
	}
	return fmt.Sprintf("the job has %s but there is room for %d (%s): %s",
		counted(r.Ranks, "rank"), r.Room, cmp.Or(strings.Join(reasons, ", "), "the cluster has no nodes"), advice)
}

// refuse explains why the job fits in no domain.
func (d *demand) refuse(pool Pool) *Refusal {
	refusal := &Refusal{Ranks: d.shape.Ranks, Never: len(d.fitting(Pool{Fabric: pool.Fabric})) == 0}
	hosts := d.hosts(pool)
	var roomiest []topology.Host
	for _, domain := range domains(pool.Fabric, hosts, d.OneSwitch == Require) {
		if d.shape.Room(domain) > d.shape.Room(roomiest) {
			roomiest = domain
		}
	}
	reachable := withoutBroken(pool.Fabric, roomiest)
	refusal.Room = d.shape.Room(roomiest)
	counts := map[string]int{}
	if refusal.Room >= refusal.Ranks {
		refusal.Room, counts[needUnreachable] = d.shape.Room(reachable), len(roomiest)-len(reachable)
	} else {
		d.countShortfalls(pool, hosts, roomiest, counts)
	}
	for need, nodes := range counts {
		refusal.Shortfalls = append(refusal.Shortfalls, Shortfall{Need: need, Nodes: nodes})
	}
	slices.SortFunc(refusal.Shortfalls, func(a, b Shortfall) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Need, b.Need))
	})
	return refusal
}

func (d *demand) countShortfalls(pool Pool, hosts, roomiest []topology.Host, counts map[string]int) {
	nodes := pool.Fabric.network.Nodes()
	outside := make([]bool, len(nodes))
	for _, host := range hosts {
		outside[host.Node] = true
	}
	var arch string
	for _, host := range roomiest {
		outside[host.Node], arch = false, cmp.Or(arch, nodes[host.Node].Arch)
	}
	for number := range int32(len(nodes)) {
		node, state := &nodes[number], pool.state(number)
		switch need := d.barred(number, node, state); {
		case need != "":
			counts[need]++
		case outside[number] && node.Arch != "" && node.Arch != arch && arch != "":
			counts[needArch]++
		case outside[number] && d.OneSwitch == Require:
			counts[needOneSwitch]++
		default:
			cpus, memory, gpus := d.room(node, state.Taken)
			least := min(cpus, memory, gpus)
			if d.shape.PerNode > 0 && least >= d.shape.PerNode {
				counts[needPerNode]++
				continue
			}
			for need, room := range map[string]int{needCPUs: cpus, needMemory: memory, needGPUs: gpus} {
				if room == least {
					counts[need]++
				}
			}
		}
	}
}
