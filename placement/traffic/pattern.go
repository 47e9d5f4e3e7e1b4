package traffic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// Pattern describes one kind of traffic that FromPattern builds.
type Pattern struct {
	Name, Example, Summary string

	// plan reads the spec. The step that it returns runs only if the whole spec is good.
	plan func(*spec) plan
}

// plan is a pattern that is understood but not yet built.
type plan struct {
	ranks int
	// flows is the most flows that step adds.
	flows int
	step  func(*Matrix)
	steps int64
}

var patterns = []Pattern{
	{"ring", "ring:size=4MiB", "Each rank sends to the next.", planRing},
	{"halo2d", "halo2d:4x4,open,size=256KiB", "Each rank of a grid sends to its four neighbours.", planHalo2D},
	{"halo3d", "halo3d:16x8x8", "Each rank of a grid over a cube sends to its six neighbours.", planHalo3D},
	{"allreduce", "allreduce:size=64MiB,algorithm=ring", "All ranks sum a vector.", planAllreduce},
	{"alltoall", "alltoall:size=64KiB", "Each rank sends to every other.", planAlltoall},
	{"training", "training:tp=8,pp=4,dp=16", "Tensor, context, expert, data and pipeline groups, as Megatron forms them.", planTraining},
	{"none", "none", "The ranks do not talk.", planNone},
}

// Patterns lists the patterns, for help texts.
func Patterns() []Pattern { return slices.Clone(patterns) }

// FromPattern builds the traffic that text describes, in the form name[:part,part...].
// Ranks may be 0 where the parts give the size of the job.
func FromPattern(text string, ranks int) (*Matrix, error) {
	planned, err := planPattern(text, ranks)
	if err != nil {
		return nil, err
	}
	m := &Matrix{Ranks: planned.ranks, Flows: make([]Flow, 0, planned.flows)}
	planned.step(m)
	m.repeat(planned.steps)
	return m, nil
}

// PatternRanks returns the size of the job that FromPattern would build, without building it.
func PatternRanks(text string, ranks int) (int, error) {
	planned, err := planPattern(text, ranks)
	return planned.ranks, err
}

func planPattern(text string, ranks int) (plan, error) {
	if len(text) > maxPatternLength {
		return plan{}, fmt.Errorf("a pattern has at most %d bytes", maxPatternLength)
	}
	name, parts, _ := strings.Cut(strings.ToLower(text), ":")
	name = strings.TrimSpace(name)
	known := slices.IndexFunc(patterns, func(p Pattern) bool { return p.Name == name })
	if known < 0 {
		var names []string
		for _, pattern := range patterns {
			names = append(names, pattern.Name)
		}
		return plan{}, fmt.Errorf("%.40q is none of %s", name, strings.Join(names, ", "))
	}
	if ranks != 0 {
		if err := checkRanks(ranks); err != nil {
			return plan{}, err
		}
	}
	s := parseSpec(parts, ranks)
	planned := patterns[known].plan(s)
	if planned.flows > MaxFlows {
		s.failf("%d ranks need %d flows, and %w", planned.ranks, planned.flows, errTooManyFlows)
	}
	if err := s.finish(); err != nil {
		return plan{}, fmt.Errorf("pattern %s: %w", name, err)
	}
	planned.steps = s.steps
	return planned, nil
}

func planRing(s *spec) plan {
	ranks, size := s.needRanks(), s.size("size", cluster.MiB)
	return plan{ranks: ranks, flows: ranks, step: func(m *Matrix) { m.sendRound(allRanks(ranks), size, 1) }}
}

func planAlltoall(s *spec) plan {
	ranks, size := s.needRanks(), s.size("size", 64*cluster.KiB)
	return plan{ranks: ranks, step: func(m *Matrix) { m.exchange(allRanks(ranks), size) }}
}

func planNone(s *spec) plan { return plan{ranks: s.needRanks(), step: func(*Matrix) {}} }

func allRanks(n int) []int32 {
	ranks := make([]int32, n)
	for i := range ranks {
		ranks[i] = int32(i)
	}
	return ranks
}

// send adds a flow of a pattern, whose ranks and size have been checked.
func (m *Matrix) send(src, dst int32, bytes, messages int64) {
	if src != dst {
		m.Flows = append(m.Flows, Flow{Src: src, Dst: dst, Bytes: bytes, Messages: messages})
	}
}

// sendRound has each member send to the next, and the last to the first.
func (m *Matrix) sendRound(members []int32, bytes, messages int64) {
	for i, rank := range members {
		m.send(rank, members[(i+1)%len(members)], bytes, messages)
	}
}

func (m *Matrix) exchange(members []int32, bytes int64) {
	if len(members) > 1 {
		m.Exchanges = append(m.Exchanges, Exchange{Ranks: slices.Clone(members), Bytes: bytes, Messages: 1})
	}
}

func (m *Matrix) repeat(steps int64) {
	for i := range m.Flows {
		m.Flows[i].Bytes *= steps
		m.Flows[i].Messages *= steps
	}
	for i := range m.Exchanges {
		m.Exchanges[i].Bytes *= steps
		m.Exchanges[i].Messages *= steps
	}
}
