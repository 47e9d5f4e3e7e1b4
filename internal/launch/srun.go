package launch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster/hostlist"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

var srunSyntax = syntax{
	arity: arities(map[int]string{
		0: `E H h l O Q s u V v X Z bcast compress contiguous disable-status exact exclusive external-launcher help hold immediate
			kill-on-bad-exit label multi-prog nice no-allocate no-kill oom-kill-step overcommit overlap oversubscribe preserve-env
			propagate pty quiet quit-on-interrupt reboot resv-ports send-libs spread-job test-only unbuffered usage use-min-nodes
			verbose version whole x11`,
		attached: "I K k",
		1:        "cpus-per-task distribution exclude nodefile nodelist nodes ntasks ntasks-per-node relative tasks-per-node",
	}),
	unknownArity: 1,
	aliases: map[string]string{
		"c": "cpus-per-task", "m": "distribution", "x": "exclude", "F": "nodefile", "w": "nodelist", "N": "nodes", "n": "ntasks",
		"O": "overcommit", "r": "relative", "tasks-per-node": "ntasks-per-node",
	},
	getopt: true,
}

// layoutVariables are the allocation's own layout, which srun would hold against the file's.
var layoutVariables = []string{"SLURM_NTASKS_PER_NODE", "SLURM_DISTRIBUTION", "SLURM_DIST_PLANESIZE"}

func (c *command) readSrun(slurm *allocation) {
	c.scan(srunSyntax)
	c.refuseParts()
	if slurm == nil {
		c.fail("srun keeps an order only within an allocation: run this under salloc or sbatch")
		return
	}
	c.forbid("name the nodes with --nodelist instead", "relative")
	c.replace("distribution")
	c.recordable, c.spread, c.overfill = true, true, c.has("overcommit")
	c.ranks, c.perNode, c.cpusPerRank = c.takeCount("ntasks"), c.takeCount("ntasks-per-node"), c.count("cpus-per-task")
	if cmp.Or(c.ranks, c.perNode, slurm.tasks, slurm.tasksPerNode) == 0 {
		c.forbid("give the number of tasks too, with --ntasks", "ntasks-per-gpu", "gpus-per-task")
	}
	for _, span := range c.take("nodes") {
		c.nodes = c.number(span[strings.LastIndex(span, "-")+1:], "--nodes")
	}
	for _, name := range c.readNodes("nodelist", "nodefile") {
		c.hosts = append(c.hosts, host{name: name})
	}
	c.exclude = c.readNodes("exclude")
	c.usualRanks = func(nodes int) int { return cmp.Or(slurm.tasks, nodes*max(slurm.tasksPerNode, 1)) }
	c.start = c.startSrun
	if len(c.program) > 0 && filepath.Base(c.program[0]) == "torchrun" {
		c.readTorchrunUnderSrun()
	}
}

// readNodes takes options that hold a list of nodes, or else the path of a file with one.
func (c *command) readNodes(names ...string) (nodes []string) {
	for _, name := range names {
		for _, list := range c.take(name) {
			if name == "nodefile" || strings.Contains(list, "/") {
				text, err := os.ReadFile(list)
				if list = string(text); err != nil {
					c.fail("--%s: %v", name, err)
				}
			}
			var err error
			if nodes, err = hostlist.Expand(list); err != nil {
				c.fail("--%s: %v", name, err)
			}
		}
	}
	return nodes
}

func (c *command) startSrun(hosts []launchfile.Host, files scratch) ([]Process, error) {
	order, file, err := files.save(launchfile.Srun, hosts)
	nodes := len(slices.Compact(slices.Sorted(slices.Values(order))))
	return []Process{{
		Words: c.with(fmt.Sprint("--ntasks=", len(order)), fmt.Sprint("--nodes=", nodes), "--distribution=arbitrary"),
		Set:   []string{"SLURM_HOSTFILE=" + file},
		unset: layoutVariables,
	}}, err
}
