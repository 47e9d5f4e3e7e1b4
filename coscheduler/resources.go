package coscheduler

import (
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
)

// less is what is left of a without b, and never negative.
func less(a, b placement.Resources) placement.Resources {
	return placement.Resources{CPUs: max(a.CPUs-b.CPUs, 0), Memory: max(a.Memory-b.Memory, 0), GPUs: max(a.GPUs-b.GPUs, 0)}
}

func least(a, b placement.Resources) placement.Resources {
	return placement.Resources{CPUs: min(a.CPUs, b.CPUs), Memory: min(a.Memory, b.Memory), GPUs: min(a.GPUs, b.GPUs)}
}

func times(each placement.Resources, ranks int) placement.Resources {
	return placement.Resources{CPUs: each.CPUs * ranks, Memory: each.Memory * cluster.Bytes(ranks), GPUs: each.GPUs * ranks}
}

// ranksIn is how many ranks free has room for.
func ranksIn(free, each placement.Resources) int {
	if free.CPUs < each.CPUs {
		return 0
	}
	ranks := free.CPUs / each.CPUs
	if each.Memory > 0 {
		ranks = int(min(cluster.Bytes(ranks), free.Memory/each.Memory))
	}
	if each.GPUs > 0 {
		ranks = min(ranks, free.GPUs/each.GPUs)
	}
	return ranks
}
