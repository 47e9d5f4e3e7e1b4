package launch

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/hostlist"
)

// allocation is what Slurm has given the job that this process runs in. A count that Slurm does not state is zero.
type allocation struct {
	nodes []string
	// tasksOn and cpusOn are by node, or else nil.
	tasksOn, cpusOn                  []int
	tasks, tasksPerNode, cpusPerTask int
}

// InAllocation reports whether this process runs in a Slurm job.
func InAllocation() bool { return AllocatedNodes() != "" }

// AllocatedNodes returns the list of the Slurm job's nodes, which is empty outside one.
func AllocatedNodes() string { return os.Getenv("SLURM_JOB_NODELIST") }

// readAllocation returns nil outside an allocation.
func readAllocation() (*allocation, error) {
	if !InAllocation() {
		return nil, nil
	}
	if tasks := countIn("SLURM_STEP_NUM_TASKS"); tasks > 1 {
		return nil, refuse("srun has started %d copies of huddle launch, and each would start the whole job: put huddle launch before srun", tasks)
	}
	nodes, err := hostlist.Expand(AllocatedNodes())
	if err != nil {
		return nil, refuse("SLURM_JOB_NODELIST: %v", err)
	}
	return &allocation{
		nodes: nodes, tasksOn: countsIn("SLURM_TASKS_PER_NODE", len(nodes)), cpusOn: countsIn("SLURM_JOB_CPUS_PER_NODE", len(nodes)),
		tasks: countIn("SLURM_NTASKS"), tasksPerNode: countIn("SLURM_NTASKS_PER_NODE"), cpusPerTask: countIn("SLURM_CPUS_PER_TASK"),
	}, nil
}

func countIn(variable string) int {
	count, _ := strconv.Atoi(os.Getenv(variable))
	return max(count, 0)
}

var repeatedCount = regexp.MustCompile(`^(\d{1,6})(?:\(x(\d{1,6})\))?$`)

// countsIn reads a list such as "4(x3),2". It is nil unless it has a count for each node, which within a step it may not.
func countsIn(variable string, nodes int) (counts []int) {
	for item := range strings.SplitSeq(os.Getenv(variable), ",") {
		parts := repeatedCount.FindStringSubmatch(item)
		if parts == nil || len(counts) > nodes {
			return nil
		}
		count, _ := strconv.Atoi(parts[1])
		times, _ := strconv.Atoi(cmp.Or(parts[2], "1"))
		counts = append(counts, slices.Repeat([]int{min(count, cluster.MaxCPUs)}, times)...)
	}
	if len(counts) != nodes {
		return nil
	}
	return counts
}

// confine keeps a job to the allocation, in Slurm's order. A node takes the tasks that Slurm planned for it
// or, if the job needs more or chooses its nodes, as many as its allocated CPUs hold.
func (a *allocation) confine(d *demand) (err error) {
	planned := 0
	for _, tasks := range a.tasksOn {
		planned += tasks
	}
	asPlanned := a.tasksOn != nil && d.ranks <= planned && (d.hosts == nil && d.exclude == nil && d.nodes == 0 || a.cpusOn == nil)
	offered := make([]host, len(a.nodes))
	for i, name := range a.nodes {
		switch offered[i].name = name; {
		case asPlanned:
			offered[i].slots = a.tasksOn[i]
		case a.cpusOn != nil:
			offered[i].slots = max(a.cpusOn[i]/cmp.Or(d.cpusPerRank, a.cpusPerTask, 1), 1)
		}
	}
	if d.hosts == nil {
		d.hosts = offered
	} else {
		d.hosts, err = choose(d.hosts, offered, "the allocation")
	}
	return err
}
