package jobs

import (
	"sync"

	"github.com/huddle-sched/huddle/placement"
)

const maxShapes = 4096

// fitting remembers which shapes of job fit the idle cluster, since finding out takes a look at every node.
type fitting struct {
	mu     sync.Mutex
	fabric *placement.Fabric
	shapes map[shape]bool
}

type shape struct {
	ranks       int
	perRank     placement.Resources
	constraints string
}

// check refuses a job that could never run.
func (f *fitting) check(fabric *placement.Fabric, request placement.Request, constraints string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fabric != f.fabric || len(f.shapes) >= maxShapes {
		f.fabric, f.shapes = fabric, map[shape]bool{}
	}
	asked := shape{request.Traffic.Ranks, request.PerRank, constraints}
	if f.shapes[asked] {
		return nil
	}
	err := placement.Refuse(placement.Pool{Fabric: fabric}, request)
	f.shapes[asked] = err == nil
	return err
}
