package traffic

import (
	"iter"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// trainingOrders are the orders of axes that Megatron offers, fastest first. The first is its default.
var trainingOrders = []string{"tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp"}

// layers is one of Megatron's two grids over the same ranks: that of the
// dense layers, which has no ep, or that of the experts, which has no cp.
type layers struct {
	// axes are slowest first, as in a grid.
	axes    []string
	lengths map[string]int
}

func (l layers) shape() grid {
	shape := make(grid, len(l.axes))
	for i, axis := range l.axes {
		shape[i] = max(l.lengths[axis], 1)
	}
	return shape
}

func (l layers) groups(names ...string) iter.Seq[[]int32] {
	var axes []int
	for _, name := range names {
		axes = append(axes, slices.Index(l.axes, name))
	}
	return l.shape().groups(axes...)
}

// fill gives the dp axis the ranks that the other axes leave.
func (l layers) fill(s *spec, ranks int, others string) {
	size := l.shape().size()
	if ranks%size != 0 {
		s.failf("%d ranks are not a multiple of %s", ranks, others)
	}
	l.lengths["dp"] = ranks / size
}

func planTraining(s *spec) plan {
	length := func(axis string, fallback int) int { return s.count(axis, fallback, MaxRanks) }
	tp, cp, ep, dp, pp := length("tp", 1), length("cp", 1), length("ep", 1), length("dp", 0), length("pp", 1)
	etp := length("etp", tp)
	axes := strings.Split(s.choice("order", trainingOrders...), "-")
	slices.Reverse(axes)

	dense := layers{axes: axes, lengths: map[string]int{"tp": tp, "cp": cp, "dp": dp, "pp": pp}}
	if dp == 0 {
		dense.fill(s, s.needRanks(), "tp × cp × pp")
	}
	product := "tp × cp × dp × pp"
	if ep > 1 {
		product += " (ep adds no ranks: it divides cp × dp)"
	}
	ranks := s.fixRanks(product, dense.shape())
	experts := layers{axes: axes, lengths: map[string]int{"tp": etp, "ep": ep, "pp": pp}}
	experts.fill(s, ranks, "etp × ep × pp, where etp is tp unless given")

	sizes := trainingSizes{
		tensor:   s.size("tp_size", 32*cluster.GiB),
		context:  s.size("cp_size", 2*cluster.GiB),
		tokens:   s.size("ep_size", 8*cluster.GiB),
		data:     s.size("dp_size", 4*cluster.GiB),
		pipeline: s.size("pp_size", 512*cluster.MiB),
	}
	// A rank sends once in each of its four rings, and twice in its pipeline.
	const flowsPerRank = 6
	return plan{ranks: ranks, flows: flowsPerRank * ranks, step: func(m *Matrix) {
		m.trainDense(dense, sizes)
		if ep > 1 {
			m.trainExperts(experts, sizes)
		}
	}}
}

// trainingSizes are the bytes that one rank works on in a step, for each kind of group.
type trainingSizes struct {
	tensor, context, tokens, data, pipeline int64
}

func (m *Matrix) trainDense(dense layers, sizes trainingSizes) {
	for group := range dense.groups("tp") {
		m.ringAllreduce(group, sizes.tensor)
	}
	for group := range dense.groups("cp") {
		m.sendRound(group, sizes.context, int64(len(group)-1))
	}
	// Context ranks hold the same weights, so they sum their gradients too.
	for group := range dense.groups("dp", "cp") {
		m.ringAllreduce(group, sizes.data)
	}
	for stages := range dense.groups("pp") {
		m.sendBothWays(stages, sizes.pipeline)
	}
}

func (m *Matrix) trainExperts(experts layers, sizes trainingSizes) {
	for group := range experts.groups("ep") {
		m.exchange(group, sizes.tokens/int64(len(group)))
	}
	for group := range experts.groups("dp") {
		m.ringAllreduce(group, sizes.data)
	}
}
