package launch

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

var torchrunSyntax = syntax{
	arity: arities(map[int]string{
		0: "h help m module no-python run-path standalone virtual-local-rank",
		1: "master-addr master-port nnodes node-rank nproc-per-node rdzv-backend rdzv-conf rdzv-endpoint rdzv-id",
	}),
	unknownArity: 1,
	getopt:       true,
}

// carried matches the variables that go with torchrun to a host, since ssh takes none along.
var carried = regexp.MustCompile(`^(PATH|LD_LIBRARY_PATH|PYTHON\w*|(NCCL|GLOO|TORCH|PYTORCH|PET|OMP|CUDA)_\w+)=`)

// rankFromSlurm runs its arguments as the node whose rank is that of the task. torchrun reads each option also from a PET_ variable.
const rankFromSlurm = `PET_NODE_RANK=$SLURM_PROCID exec "$@"`

// readTorchrun reads a torchrun that Huddle has to start on each node.
func (c *command) readTorchrun(slurm *allocation) {
	if slurm != nil {
		c.words = slices.Insert(c.words, 0, "srun", "--kill-on-bad-exit")
		c.readSrun(slurm)
		c.needsHuddle = true
		return
	}
	c.readTorchrunOptions()
	c.shape, c.needsHuddle = launchfile.Equal, true
	found, _ := exec.LookPath(c.words[0]) // It was looked up before.
	directory, err := os.Getwd()
	if c.words[0], c.err = found, cmp.Or(c.err, err); !filepath.IsAbs(found) {
		c.words[0] = filepath.Join(directory, found)
	}
	variables := slices.DeleteFunc(os.Environ(), func(setting string) bool { return !carried.MatchString(setting) })
	c.start = func(hosts []launchfile.Host, files scratch) (processes []Process, err error) {
		order, _, err := files.save(launchfile.Torchrun, hosts)
		nodes := order.Blocks()
		for rank, node := range nodes {
			words := c.with(append(c.rendezvous(nodes), fmt.Sprint("--node_rank=", rank))...)
			processes = append(processes, Process{Host: node.Host, Words: words, Set: variables, directory: directory})
		}
		return processes, err
	}
}

// readTorchrunUnderSrun makes srun start one task on each node, in the order of the nodes' ranks.
func (c *command) readTorchrunUnderSrun() {
	torch := &command{words: c.program}
	torch.readTorchrunOptions()
	c.err, c.replaced = cmp.Or(c.err, torch.err), append(c.replaced, torch.replaced...)
	c.nodes, c.ranks, c.perNode, c.cpusPerRank = cmp.Or(torch.nodes, c.nodes, c.ranks), 0, torch.perNode, 0
	c.shape, c.recordable, c.spread, c.usualRanks = launchfile.Equal, false, false, nil
	c.start = func(hosts []launchfile.Host, files scratch) ([]Process, error) {
		order, _, err := files.save(launchfile.Torchrun, hosts)
		if err != nil {
			return nil, err
		}
		c.program = append([]string{"sh", "-c", rankFromSlurm, "sh"}, torch.with(torch.rendezvous(order.Blocks())...)...)
		return c.startSrun(slices.Compact(hosts), files)
	}
}

func (c *command) readTorchrunOptions() {
	c.scan(torchrunSyntax)
	c.forbid("huddle launch is run once, and starts torchrun on each node with its rank: leave this out", "node-rank")
	c.forbid("a job on one node has no order to choose: leave out huddle launch", "standalone")
	if _, err := strconv.Atoi(c.value("nnodes")); err != nil {
		c.forbid("an elastic job sorts its nodes itself: give one number", "nnodes")
	}
	c.nodes = c.takeCount("nnodes")
	// Only the node knows what "gpu" or "auto" comes to.
	if _, err := strconv.Atoi(c.value("nproc-per-node")); err == nil {
		c.perNode = c.count("nproc-per-node")
	}
	if _, port, _ := net.SplitHostPort(c.value("rdzv-endpoint")); port != "" && port != "0" && !c.has("master-port") {
		c.options = append(c.options, option{name: "master-port", words: []string{"--master_port=" + port}})
	}
	c.replace("rdzv-backend", "rdzv-endpoint", "master-addr")
}

func (c *command) rendezvous(nodes []launchfile.Block) []string {
	if c.has("nproc-per-node") {
		return launchfile.Rendezvous(nodes)
	}
	return append(launchfile.Rendezvous(nodes), fmt.Sprint("--nproc_per_node=", nodes[0].Ranks))
}
