package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

const (
	racks, rackNodes, nodeCPUs = 32, 32, 16
	nodeMemory                 = 64 << 30
	queuedJobs                 = 100_000
	ends                       = 100
)

// engine is the placement engine as a placer. It builds a ring's placement, with no search.
type engine struct {
	pool  placement.Pool
	rings map[int]*traffic.Matrix
	err   error
}

func newEngine(mostRanks int) (*engine, []coscheduler.Node, error) {
	c := cluster.Cluster{Switches: []cluster.Switch{{Name: "core"}}}
	var nodes []coscheduler.Node
	for r := range racks {
		rack := fmt.Sprint("rack", r)
		c.Switches = append(c.Switches, cluster.Switch{Name: rack, Uplink: &cluster.Uplink{To: "core", Link: cluster.Link{Latency: 4, Bandwidth: 100_000}}})
		for range rackNodes {
			name := fmt.Sprintf("n%04d", len(nodes))
			c.Nodes = append(c.Nodes, cluster.Node{Name: name, CPUs: nodeCPUs, Memory: nodeMemory, Uplink: &cluster.Uplink{To: rack, Link: cluster.Link{Latency: 1, Bandwidth: 25_000}}})
			nodes = append(nodes, coscheduler.Node{Name: name, Capacity: placement.Resources{CPUs: nodeCPUs, Memory: nodeMemory}})
		}
	}
	network, err := cluster.NewNetwork(c)
	if err != nil {
		return nil, nil, err
	}
	e := &engine{pool: placement.Pool{Fabric: placement.NewFabric(network), Nodes: make([]placement.NodeState, len(nodes))}, rings: map[int]*traffic.Matrix{}}
	for ranks := 1; ranks <= mostRanks && err == nil; ranks++ {
		e.rings[ranks], err = traffic.FromPattern("ring", ranks)
	}
	return e, nodes, err
}

func (e *engine) request(job *coscheduler.Job, free []placement.Resources) placement.Request {
	for i, left := range free {
		e.pool.Nodes[i].Taken = placement.Resources{CPUs: nodeCPUs - left.CPUs, Memory: nodeMemory - left.Memory}
	}
	return placement.Request{Traffic: e.rings[job.Ranks], PerRank: job.PerRank, Budget: &placement.Budget{Elapsed: func() time.Duration { return 0 }}}
}

func (e *engine) Fits(job *coscheduler.Job, free []placement.Resources) bool {
	return placement.Fits(e.pool, e.request(job, free))
}

func (e *engine) Place(job *coscheduler.Job, free []placement.Resources) []int {
	placed, err := placement.Place(context.Background(), e.pool, e.request(job, free))
	if err != nil {
		e.err = err
		return nil
	}
	return placed.Nodes
}

// passes times those that fill the cluster from a long queue, and those that follow as jobs end, one at a time.
func passes() error {
	harness.Header("A pass with 100,000 jobs queued on 1,024 busy nodes, with its turns, waits and usage",
		"jobs", "running", "Submit, µs", "passes", "median, ms", "longest, ms")
	for _, mix := range []jobMix{{"1 to 1,024 ranks", 1024, 1}, {"1 to 16 ranks", 16, 1}, {"1 to 1,024 ranks, 1,000 sizes of memory", 1024, 1000}} {
		if err := mix.time(); err != nil {
			return err
		}
	}
	return nil
}

type jobMix struct {
	name                string
	mostRanks, memories int
}

func (m jobMix) draw(random *rand.Rand, id coscheduler.JobID) coscheduler.Job {
	const memoryStep, mostMinutes = 4 << 20, 600
	return coscheduler.Job{
		ID: id, Ranks: int(math.Round(math.Pow(float64(m.mostRanks), random.Float64()))), Limit: time.Duration(random.IntN(mostMinutes)) * time.Minute,
		PerRank: placement.Resources{CPUs: 1 << random.IntN(4), Memory: cluster.Bytes(random.IntN(m.memories)) * memoryStep},
	}
}

func (m jobMix) time() error {
	placer, nodes, err := newEngine(m.mostRanks)
	if err != nil {
		return err
	}
	scheduler, random := coscheduler.New(coscheduler.DefaultConfig(), placer), rand.New(rand.NewPCG(1, 1))
	scheduler.SetNodes(nodes)
	var next coscheduler.JobID
	began := time.Now()
	for ; next < queuedJobs; next++ {
		scheduler.Submit(m.draw(random, next))
	}
	submit := time.Since(began) / queuedJobs
	var running []coscheduler.JobID
	var lengths []float64
	for end := range ends {
		now := time.Duration(end) * time.Second
		for again := true; again; {
			began := time.Now()
			scheduler.SetNodes(nodes)
			pass := scheduler.Schedule(now)
			_, _, _ = scheduler.Turns(), scheduler.Waits(), scheduler.Usage()
			lengths, again = append(lengths, time.Since(began).Seconds()*1e3), pass.Again
			for _, start := range pass.Starts {
				running = append(running, start.ID)
				scheduler.Submit(m.draw(random, next))
				next++
			}
		}
		ended := random.IntN(len(running))
		scheduler.Finish(now, running[ended])
		running = slices.Delete(running, ended, ended+1)
	}
	harness.Row(m.name, fmt.Sprint(len(running)), fmt.Sprintf("%.1f", submit.Seconds()*1e6), fmt.Sprint(len(lengths)),
		fmt.Sprintf("%.1f", harness.Median(lengths)), atMost("%.0f", slices.Max(lengths), 100))
	return placer.err
}
