package planted

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/huddle-sched/huddle/cluster/infer/latency"
)

// Measure returns the samples of the pairs.
func (n Network) Measure(pairs [][2]int) []latency.Sample {
	samples := make([]latency.Sample, len(pairs))
	for i, pair := range pairs {
		samples[i] = latency.Sample{A: pair[0], B: pair[1], Latency: n.Latency(pair[0], pair[1])}
	}
	return samples
}

// RandomPairs has each node pick so many peers, and returns the union of those pairs.
func (n Network) RandomPairs(peers int, seed uint64) [][2]int {
	random := rand.New(rand.NewPCG(seed, 1))
	var pairs [][2]int
	seen := map[[2]int]bool{}
	for a := range n.Nodes {
		for _, offset := range random.Perm(n.Nodes - 1)[:min(peers, n.Nodes-1)] {
			b := (a + 1 + offset) % n.Nodes
			if pair := [2]int{min(a, b), max(a, b)}; !seen[pair] {
				seen[pair], pairs = true, append(pairs, pair)
			}
		}
	}
	return pairs
}

// Discovery is the outcome of fitting, choosing and measuring until nothing more is chosen.
type Discovery struct {
	Model   *latency.Model
	Samples []latency.Sample
	Failed  [][2]int
	Waves   [][][2]int
}

// Discover goes on from the samples given, as a server would. A pair whose latency is NaN fails.
func (n Network) Discover(samples []latency.Sample, perNode int, seed uint64) Discovery {
	d := Discovery{Samples: samples}
	for {
		d.Model = latency.Fit(n.Nodes, d.Samples)
		wave := latency.Choose(d.Model, d.Failed, perNode, seed)
		if len(wave) == 0 {
			return d
		}
		d.Waves = append(d.Waves, wave)
		for i, sample := range n.Measure(wave) {
			if math.IsNaN(float64(sample.Latency)) {
				d.Failed = append(d.Failed, wave[i])
			} else {
				d.Samples = append(d.Samples, sample)
			}
		}
	}
}

// ExactRacks counts the racks whose nodes, and nothing else, hang off one switch of the model.
func (n Network) ExactRacks(model *latency.Model) (exact, racks int) {
	members, children := map[int][]int{}, map[int]int{}
	for node, rack := range n.Racks {
		members[rack] = append(members[rack], node)
	}
	if model.Shape == latency.Pairs {
		return 0, len(members)
	}
	for _, above := range model.Parent {
		children[above]++
	}
	for _, nodes := range members {
		above, together := model.Parent[nodes[0]], 0
		for _, node := range nodes {
			if model.Parent[node] == above {
				together++
			}
		}
		if together == len(nodes) && children[above] == len(nodes) {
			exact++
		}
	}
	return exact, len(members)
}

// Errors returns the median and 90th percentile, in percent, of the model's
// relative error on the counted pairs that are not among the samples.
func (n Network) Errors(model *latency.Model, samples []latency.Sample, counted func(a, b int) bool) (median, high float64) {
	seen := map[[2]int]bool{}
	for _, s := range samples {
		seen[[2]int{min(s.A, s.B), max(s.A, s.B)}] = true
	}
	var errors []float64
	for b := range n.Nodes {
		for a := range b {
			if truth := n.Latency(a, b); truth > 0 && !seen[[2]int{a, b}] && (counted == nil || counted(a, b)) {
				errors = append(errors, 100*math.Abs(float64(model.Estimate(a, b)/truth)-1))
			}
		}
	}
	if len(errors) == 0 {
		return 0, 0
	}
	slices.Sort(errors)
	return errors[len(errors)/2], errors[len(errors)*9/10]
}
