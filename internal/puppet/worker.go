package puppet

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// Work joins a runnable node that stays alive until ctx ends. It says that it does all that it is ordered to, and runs nothing.
// It answers no tests, so the server's probing should be paused.
func Work(ctx context.Context, joinToken string, node cluster.Node) (*Puppet, error) {
	p, err := JoinWith(ctx, joinToken, protocol.Hello{Node: node, RunAs: protocol.RunAsSelf})
	if err == nil {
		go p.obey(ctx)
	}
	return p, err
}

func (p *Puppet) obey(ctx context.Context) {
	started, samples := time.Now(), uint64(0)
	for result := (protocol.Result{Report: &protocol.Report{}}); p.Write(result) == nil; {
		var task protocol.Task
		if p.Read(ctx, &task) != nil {
			return
		}
		result = protocol.Result{ID: task.ID, Received: time.Since(started)}
		if task.Sample {
			samples++
			result.Sample = &protocol.Sample{Node: p.ID(), Instance: Instance, Sequence: samples, CPU: rand.Float64(), UsedMemory: int64(cluster.GiB)}
		}
		if task.Orders != nil {
			result.Report = &protocol.Report{Clock: result.Received}
			for _, launch := range task.Orders.Launches {
				result.Report.Launches = append(result.Report.Launches, protocol.Status{ID: launch.ID, Phase: launch.Phase, Port: 1})
			}
		}
	}
}
