package infer_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
)

// failing is a fabric whose hosts stop answering, for good or for a moment, in the middle of a pass.
type failing struct {
	*fabric
	gone map[string]bool
	// chance is of a loss at each call, and again of a return.
	chance float64
}

func (f *failing) strike() {
	if f.random.Float64() < f.chance {
		all := f.random.IntN(3) == 0
		for i, victim := range f.random.Perm(len(f.hosts)) {
			f.gone[f.hosts[victim]] = f.gone[f.hosts[victim]] || all || i == 0
		}
	} else if f.random.Float64() < f.chance {
		clear(f.gone)
	}
}

func (f *failing) Ping(ctx context.Context, pairs []cluster.Ends) []cluster.Microseconds {
	f.strike()
	f.broken = func(a, _ string) bool { return f.gone[a] }
	return f.fabric.Ping(ctx, pairs)
}

func (f *failing) Send(ctx context.Context, round infer.Round) []infer.Reading {
	f.strike()
	readings := f.fabric.Send(ctx, round)
	for i, flow := range round.Flows {
		if f.gone[flow.From] || f.gone[flow.To] {
			readings[i] = infer.Reading{}
		}
	}
	return readings
}

func TestLosingHostsInTheMiddleOfAPassLeavesAValidNetwork(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			sizes := make([]int, 1+random.IntN(3))
			for i := range sizes {
				sizes[i] = 1 + random.IntN(4)
			}
			f := &failing{fabric: plant(seed, sizes, 100), gone: map[string]bool{}, chance: 0.2 * random.Float64()}
			m := f.discover(t, infer.NewMap())
			for pass := range 6 {
				var err error
				options := infer.Options{Prober: f, Nodes: f.hosts, Afresh: pass == 4}
				if clear(f.gone); pass%2 == 0 {
					m, _, err = m.Without(f.hosts[random.IntN(len(f.hosts))]).Discover(t.Context(), options)
				} else {
					f.rate[f.hosts[0]] /= 4
					m, _, _, err = m.Watch(t.Context(), options)
				}
				if f.network(t, m); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
