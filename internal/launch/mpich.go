package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

var mpichSyntax = syntax{
	arity: arities(map[int]string{
		1: `bind-to binding bootstrap bootstrap-exec configfile demux envlist errfile errfile-pattern f genvlist gpus-per-proc
			host hostfile hostlist hosts iface initial-errhandler launcher launcher-exec localhost machinefile map-by membind n
			nameserver np order-nodes outfile outfile-pattern ppn prepend-pattern rmk topolib usize wdir`,
		2: "env genv",
	}),
	aliases: map[string]string{
		"np": "n", "hostfile": "f", "machinefile": "f", "host": "hosts", "hostlist": "hosts",
		"bootstrap": "launcher", "bootstrap-exec": "launcher-exec",
	},
}

// srunAsRsh starts a command on one node of the allocation.
const srunAsRsh = `#!/bin/sh
node=$1; shift
exec srun --overlap --nodes=1 --ntasks=1 --ntasks-per-node=1 --nodelist="$node" --mpi=none --input=none --quiet sh -c "$*"
`

func (c *command) readMPICH(slurm *allocation) {
	c.scan(mpichSyntax)
	c.refuseParts()
	c.forbid("the file says what to start where: leave out this option, or huddle launch", "configfile")
	c.replace("order-nodes")
	c.rsh = strings.Fields(cmp.Or(c.value("launcher-exec"), os.Getenv("HYDRA_LAUNCHER_EXEC")))
	// With more ranks than slots, mpiexec goes round its hosts again.
	c.ranks, c.perNode, c.overfill = c.takeCount("n"), c.takeCount("ppn"), true
	files := c.take("f")
	if fallback := os.Getenv("HYDRA_HOST_FILE"); files == nil && fallback != "" {
		files = []string{fallback}
	}
	if c.hosts = c.readHostLists(c.take("hosts"), 1); c.hosts == nil {
		c.hosts = c.readHostFiles(files, 1)
	}
	// Left to itself, mpiexec starts on all nodes with one srun, and so numbers them in Slurm's order.
	viaSrun := slurm != nil && cmp.Or(c.value("launcher"), os.Getenv("HYDRA_LAUNCHER"), os.Getenv("HYDRA_BOOTSTRAP"), "slurm") == "slurm"
	var unset []string
	if viaSrun {
		c.replace("launcher", "launcher-exec")
		unset = []string{"HYDRA_LAUNCHER_EXTRA_ARGS"} // They are meant for srun.
	}
	c.start = func(hosts []launchfile.Host, files scratch) ([]Process, error) {
		_, file, err := files.save(launchfile.MPICH, hosts)
		options := []string{"-f", file, "-n", strconv.Itoa(len(hosts))}
		if rsh := filepath.Join(string(files), "srun-as-rsh"); viaSrun && err == nil {
			options, err = append(options, "-launcher", "rsh", "-launcher-exec", rsh), os.WriteFile(rsh, []byte(srunAsRsh), 0o700)
		}
		return []Process{{Words: c.with(options...), unset: unset}}, err
	}
}
