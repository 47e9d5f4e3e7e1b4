package launch

import (
	"cmp"
	"os"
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
		"np": "n", "hostfile": "f", "machinefile": "f", "host": "hosts", "hostlist": "hosts", "bootstrap-exec": "launcher-exec",
	},
}

func (c *command) readMPICH() {
	c.scan(mpichSyntax)
	c.refuseParts()
	c.forbid("the file says what to start where: leave out this option, or huddle launch", "configfile")
	c.replace("order-nodes")
	c.format, c.rsh = launchfile.MPICH, strings.Fields(cmp.Or(c.value("launcher-exec"), os.Getenv("HYDRA_LAUNCHER_EXEC")))
	// With more ranks than slots, mpiexec goes round its hosts again.
	c.ranks, c.perNode, c.overfill = c.takeCount("n"), c.takeCount("ppn"), true
	files := c.take("f")
	if fallback := os.Getenv("HYDRA_HOST_FILE"); files == nil && fallback != "" {
		files = []string{fallback}
	}
	if c.hosts = c.readHostLists(c.take("hosts"), 1); c.hosts == nil {
		c.hosts = c.readHostFiles(files, 1)
	}
	c.start = func(order launchfile.Order, file string) []Process {
		return []Process{{Words: c.with("-f", file, "-n", strconv.Itoa(len(order)))}}
	}
}
