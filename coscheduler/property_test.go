package coscheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler"
)

func drawSite(t *rapid.T, queues ...coscheduler.Queue) *site {
	config := coscheduler.DefaultConfig()
	config.Queue, config.Slots = rapid.SampledFrom(queues).Draw(t, "queue"), rapid.IntRange(1, 4).Draw(t, "slots")
	s := emptySite(t, config)
	for i := range rapid.IntRange(1, 4).Draw(t, "nodes") {
		s.nodes = append(s.nodes, drawNode(t, i))
	}
	s.SetNodes(s.nodes)
	return s
}

func drawNode(t *rapid.T, number int) coscheduler.Node {
	return coscheduler.Node{Name: fmt.Sprint("n", number), Capacity: Resources{
		CPUs:   rapid.SampledFrom([]int{1, 2, 4, 6}).Draw(t, "cpus"),
		Memory: rapid.SampledFrom([]cluster.Bytes{24, 8, 0}).Draw(t, "memory") * gibibyte,
		GPUs:   rapid.IntRange(0, 2).Draw(t, "gpus"),
	}}
}

// mostly draws the usual value three times in four.
func mostly[T any](t *rapid.T, label string, usual, unusual T) T {
	return rapid.SampledFrom([]T{usual, usual, usual, unusual}).Draw(t, label)
}

func drawJob(t *rapid.T, id JobID) Job {
	return Job{
		ID: id, Ranks: rapid.IntRange(1, 6).Draw(t, "ranks"),
		PerRank:   Resources{CPUs: mostly(t, "cpus", 1, 2), Memory: mostly(t, "memory", 0, 3*gibibyte), GPUs: mostly(t, "gpus", 0, mostly(t, "gpu", 0, 1))},
		Limit:     rapid.SampledFrom([]time.Duration{0, 1, 2, 5, 200}).Draw(t, "limit") * time.Minute,
		Exclusive: mostly(t, "exclusive", false, true), Policy: mostly(t, "policy", "gang", "local"), Constraints: mostly(t, "nodes", "", "02"),
	}
}

func TestTheMatrixHoldsThroughAnyEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, last := drawSite(t, everyQueue...), JobID(0)
		anyOf := func(t *rapid.T, ids []JobID) JobID {
			if len(ids) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(ids).Draw(t, "job")
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": func(t *rapid.T) {
				s.submit(drawJob(t, last+1), drawJob(t, last+2))
				last += 2
			},
			"finish": func(t *rapid.T) {
				s.now += time.Minute
				s.finish(anyOf(t, slices.Sorted(maps.Keys(s.jobs))))
			},
			"change a node": func(t *rapid.T) {
				i := rapid.IntRange(0, len(s.nodes)-1).Draw(t, "node")
				s.nodes[i].Unavailable = mostly(t, "unavailable", false, true)
				s.nodes[i].Capacity.CPUs = rapid.IntRange(1, 6).Draw(t, "cpus")
				idle := max(s.nodes[i].Capacity.CPUs-s.Usage()[i].Taken.CPUs, 0)
				s.nodes[i].Reserved.CPUs = mostly(t, "reserved", 0, min(idle, 1))
				slices.Reverse(s.nodes)
				s.SetNodes(s.nodes)
			},
			"restart": func(t *rapid.T) {
				s.Scheduler = coscheduler.New(coscheduler.Config{Queue: rapid.SampledFrom(everyQueue).Draw(t, "queue"), Slots: 3, Slice: time.Second}, s)
				for _, id := range slices.Sorted(maps.Keys(s.jobs)) {
					if allocation, started := s.started[id]; started {
						s.Resume(s.now, s.jobs[id], allocation, 0)
					} else {
						s.Submit(s.jobs[id])
					}
				}
				s.SetNodes(s.nodes)
			},
			"": func(*rapid.T) {
				before := s.Usage()
				for _, id := range s.schedule() {
					s.checkWhole(id)
				}
				s.checkNodes(before)
				s.checkTurns()
			},
		})
	})
}

func (s *site) checkWhole(id JobID) {
	job, allocation := s.jobs[id], s.started[id]
	ranks := make([]int, len(allocation.Shares))
	for _, share := range allocation.ShareOf {
		ranks[share]++
	}
	for i, share := range allocation.Shares {
		node := s.nodes[slices.IndexFunc(s.nodes, func(n coscheduler.Node) bool { return n.Name == share.Node })]
		if len(allocation.ShareOf) != job.Ranks || len(share.CPUs) != ranks[i]*job.PerRank.CPUs || len(share.GPUs) != ranks[i]*job.PerRank.GPUs ||
			share.Memory < cluster.Bytes(ranks[i])*job.PerRank.Memory || slices.Max(share.CPUs) >= node.Capacity.CPUs || node.Unavailable {
			s.t.Fatalf("job %+v got %+v on %+v", job, allocation, node)
		}
	}
}

// unit is a CPU or a GPU.
type unit struct {
	node, kind string
	number     int
}

func (s *site) holders() map[unit][]JobID {
	holders := map[unit][]JobID{}
	for id, allocation := range s.started {
		for _, share := range allocation.Shares {
			for kind, numbers := range map[string][]int{"CPU": share.CPUs, "GPU": share.GPUs} {
				for _, number := range numbers {
					holders[unit{share.Node, kind, number}] = append(holders[unit{share.Node, kind, number}], id)
				}
			}
		}
	}
	return holders
}

func (s *site) checkNodes(before []coscheduler.Usage) {
	taken := map[string]*Resources{}
	for _, node := range s.nodes {
		taken[node.Name] = &Resources{}
	}
	for held, ids := range s.holders() {
		if held.kind == "CPU" {
			taken[held.node].CPUs++
		} else {
			taken[held.node].GPUs++
		}
		for _, id := range ids {
			if job := s.jobs[id]; len(ids) > 1 && (job.Exclusive || job.PerRank.GPUs > 0 || job.Policy != s.jobs[ids[0]].Policy) {
				s.t.Fatalf("jobs %v share %v, which job %d must not", ids, held, id)
			}
		}
	}
	for _, allocation := range s.started {
		for _, share := range allocation.Shares {
			taken[share.Node].Memory += share.Memory
		}
	}
	for i, usage := range s.Usage() {
		node := s.nodes[i]
		tookReserved := node.Reserved.CPUs > 0 && usage.Taken.CPUs > max(node.Capacity.CPUs-node.Reserved.CPUs, before[i].Taken.CPUs) && !s.overhangs(node)
		if usage.Taken != *taken[node.Name] || usage.Taken.Memory > node.Capacity.Memory || usage.Taken.GPUs > node.Capacity.GPUs || tookReserved {
			s.t.Fatalf("%+v has %+v taken, and its usage says %+v", node, *taken[node.Name], usage.Taken)
		}
	}
}

// overhangs reports whether a node has shrunk, so that some job holds a CPU that it no longer has.
func (s *site) overhangs(node coscheduler.Node) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.holders())), func(held unit) bool {
		return held.node == node.Name && held.kind == "CPU" && held.number >= node.Capacity.CPUs
	})
}

func (s *site) checkTurns() {
	turns, holders := s.Turns(), s.holders()
	if turns == nil {
		turns = [][]JobID{slices.Collect(maps.Keys(s.started))}
	}
	count := map[JobID]int{}
	for _, turn := range turns {
		kept := map[JobID]bool{} // out by a job that has the turn, or in it
		for held, ids := range holders {
			running := slices.DeleteFunc(slices.Clone(ids), func(id JobID) bool { return !slices.Contains(turn, id) })
			if len(running) > 1 {
				s.t.Fatalf("jobs %v have %v in one turn", running, held)
			}
			for _, id := range ids {
				kept[id] = kept[id] || len(running) == 1
			}
		}
		for id := range s.started {
			if !kept[id] {
				s.t.Fatalf("job %d is not in turn %v, though its CPUs are idle", id, turn)
			}
		}
		for _, id := range turn {
			count[id]++
		}
	}
	inSlots := 0
	for _, slot := range s.Slots() {
		inSlots += len(slot.Jobs)
	}
	if len(count) != len(s.started) || inSlots != len(s.started) {
		s.t.Fatalf("%d jobs run, but the turns are %v and the slots %v", len(s.started), turns, s.Slots())
	}
}

func TestNoJobSharesWithOneThatEndsLaterThanItMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, each := rapid.IntRange(1, 3).Draw(t, "nodes"), rapid.IntRange(1, 150).Draw(t, "cpus")
		s := newSite(t, coscheduler.Default, nodes, Resources{CPUs: each})
		minutes := make([]int, nodes*each)
		for i := range minutes {
			minutes[i] = rapid.IntRange(1, 40).Draw(t, "limit")
			s.submit(Job{ID: JobID(i + 1), Limit: time.Duration(minutes[i]) * time.Minute})
		}
		s.schedule()
		holders, newcomer := s.holders(), Job{ID: -1, Ranks: rapid.IntRange(1, len(minutes)).Draw(t, "ranks")}
		s.submit(newcomer)
		s.starts(newcomer.ID)
		latest := slices.Sorted(slices.Values(minutes))[newcomer.Ranks-1]
		for _, share := range s.started[newcomer.ID].Shares {
			for _, cpu := range share.CPUs {
				if rival := holders[unit{share.Node, "CPU", cpu}][0]; minutes[rival-1] > latest {
					t.Fatalf("it shares with a job of %d minutes, though enough end within %d", minutes[rival-1], latest)
				}
			}
		}
	})
}

func TestJobsThatEndNodeByNodeLeaveNothingBehind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSite(t, coscheduler.Gang, coscheduler.Default)
		for id := range JobID(rapid.IntRange(1, 30).Draw(t, "jobs")) {
			s.submit(drawJob(t, id))
			s.schedule()
			s.now += time.Minute
			node := &s.nodes[rapid.IntRange(0, len(s.nodes)-1).Draw(t, "node")]
			node.Unavailable = mostly(t, "unavailable", false, true)
			s.SetNodes(s.nodes)
			s.Vacate(s.now, JobID(rapid.IntRange(0, int(id)).Draw(t, "ending")), mostly(t, "clean", "", node.Name))
			s.Waits()
		}
		s.finish(slices.Sorted(maps.Keys(s.jobs))...)
		for i := range s.nodes {
			s.nodes[i].Unavailable = false
		}
		s.SetNodes(s.nodes)
		whole := Job{ID: -1, Exclusive: true}
		for _, node := range s.nodes {
			whole.Ranks += node.Capacity.CPUs
		}
		s.submit(whole)
		s.starts(whole.ID)
		s.wantTurns()
	})
}
