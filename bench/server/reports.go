//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/gossip"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/puppet"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	joinsAtOnce = 8
	racksPerPod = 10
)

// generator plays many nodes. Each has its own identity and connection, signs
// its own samples, and answers tests from a planted tree. They share one gossip member.
type generator struct {
	planted *cluster.Network
	// numberOf maps a node's id to its number in planted.
	numberOf sync.Map
	member   *gossip.Member
	started  time.Time
}

func benchReports(ctx context.Context, d *subject) (err error) {
	planted := racksOf(cmp.Or(*nodes, 5000), 1000, 100_000)
	for _, node := range planted.Nodes {
		node.Uplink.Latency = 5
	}
	for i, rack := range planted.Switches[1:] {
		rack.Uplink.To, rack.Uplink.Latency = fmt.Sprint("pod", i/racksPerPod), 20
		if i%racksPerPod == 0 {
			planted.Switches = append(planted.Switches, cluster.Switch{Name: rack.Uplink.To, Uplink: &cluster.Uplink{To: "spine", Link: cluster.Link{Latency: 75, Bandwidth: 1e6}}})
		}
	}
	g := &generator{started: time.Now()}
	if g.planted, err = cluster.NewNetwork(planted); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	began := d.usage()
	if err := g.play(ctx, d.JoinToken, 0); err != nil {
		return err
	}
	defer g.member.Leave()
	var joins errgroup.Group
	joins.SetLimit(joinsAtOnce)
	for number := 1; number < len(planted.Nodes); number++ {
		joins.Go(func() error { return g.play(ctx, d.JoinToken, number) })
	}
	if err := joins.Wait(); err != nil {
		return err
	}
	return d.reportCost(ctx, fmt.Sprintf("Reports of %d generated nodes", len(planted.Nodes)), planted, began)
}

// play joins one node, and keeps it going until ctx ends. The first opens the gossip.
func (g *generator) play(ctx context.Context, joinToken string, number int) error {
	p, err := puppet.Join(ctx, joinToken, cluster.Node{Name: g.planted.Name(number), CPUs: 16})
	if err == nil && number == 0 {
		g.member, err = p.Gossip(quiet)
	}
	if err != nil {
		return err
	}
	id := p.ID()
	g.numberOf.Store(id, number)
	var sequence atomic.Uint64
	sample := func() protocol.Sample {
		return protocol.Sample{Node: id, Instance: puppet.Instance, Sequence: sequence.Add(1), CPU: rand.Float64() / 2, UsedMemory: 1 << 30}
	}
	go func() {
		for wait.For(ctx, rand.N(protocol.SampleInterval)); ctx.Err() == nil; wait.For(ctx, protocol.SampleInterval) {
			signed, _ := sample().Sign(p.Key)
			_ = g.member.Send(p.Welcome.GossipMember, signed) // The server asks for what does not arrive.
		}
	}()
	go func() {
		for task := (protocol.Task{}); p.Read(ctx, &task) == nil; task = (protocol.Task{}) {
			result := g.answer(number, task)
			if task.Sample {
				result.Sample = new(sample())
			}
			_ = p.Write(result) // A failure shows in the next read.
		}
	}()
	return nil
}

// answer shares a host's link among its own flows. The planted uplinks are too fast to matter.
func (g *generator) answer(from int, task protocol.Task) protocol.Result {
	result := protocol.Result{ID: task.ID, Received: time.Since(g.started), Activity: &protocol.Activity{}}
	for _, peer := range task.Ping {
		to, _ := g.numberOf.Load(peer.ID)
		result.Latencies = append(result.Latencies, g.planted.Path(from, to.(int)).Latency*cluster.Microseconds(1+rand.Float64()/10))
	}
	if send := task.Send; send != nil {
		time.Sleep(send.Delay + send.Duration)
		for range send.Flows {
			rate := g.planted.Uplink(from).Bandwidth / cluster.Mbps(len(send.Flows))
			result.Flows = append(result.Flows, protocol.FlowResult{Rate: rate, Sent: cluster.Bytes(float64(rate) * 1e6 / 8 * send.Duration.Seconds()),
				Opened: result.Received + send.Delay, Closed: result.Received + send.Delay + send.Duration})
		}
	}
	return result
}
