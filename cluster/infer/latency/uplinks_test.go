package latency

import (
	"math"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
)

func TestFitUplinks(t *testing.T) {
	const root = cluster.NoParent
	twoRacks := []int{8, 8, 8, 8, 9, 9, 9, 9, 10, 10, root}
	hosts := []cluster.Microseconds{5, 5, 6, 7, 15, 15, 15, 200}
	var exact []Sample
	for a := range hosts {
		for b := range a {
			s := Sample{A: a, B: b, Latency: hosts[a] + hosts[b]}
			if twoRacks[a] != twoRacks[b] {
				s.Latency += 80
			}
			exact = append(exact, s)
		}
	}
	spoiled := append([]Sample(nil), exact...)
	spoiled[1].Latency, spoiled[8].Latency, spoiled[12].Latency = 1000, 700, 0
	links := []cluster.Microseconds{5, 5, 6, 7, 15, 15, 15, 200, 40, 40, 0}

	for _, c := range []struct {
		name    string
		nodes   int
		parent  []int
		samples []Sample
		want    []cluster.Microseconds
	}{
		{"exact samples", 8, twoRacks, exact, links},
		{"outliers and a zero", 8, twoRacks, spoiled, links},
		{"one sample is shared evenly", 4, []int{4, 4, 5, 5, 6, 6, root},
			[]Sample{{0, 2, 100}}, []cluster.Microseconds{25, 25, 25, 25, 25, 25, 0}},
		{"no samples", 2, []int{2, 2, root}, nil, []cluster.Microseconds{0, 0, 0}},
		{"impossible samples are dropped", 2, []int{2, 2, root},
			[]Sample{{0, 1, -1}, {1, 0, cluster.Microseconds(math.NaN())}, {0, 7, 1}, {1, 1, 1}, {0, 1, 8}},
			[]cluster.Microseconds{4, 4, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := FitUplinks(c.nodes, c.parent, c.samples)
			for vertex, want := range c.want {
				if !(math.Abs(float64(got[vertex]-want)) <= 0.02*float64(want)) {
					t.Fatalf("got %v, want %v", got, c.want)
				}
			}
		})
	}
}
