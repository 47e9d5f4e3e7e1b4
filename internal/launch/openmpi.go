package launch

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/survey"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

// openMPISyntax covers versions 4 and 5.
var openMPISyntax = syntax{
	arity: arities(map[int]string{
		1: `am app bind-to bindto c cartofile cf cpu-list cpu-set cpus-per-proc cpus-per-rank debugger default-hostfile display
			H hnp host hostfile initial-errhandler launch-agent machinefile map-by mapby max-restarts max-vm-size N n np npernode
			npersocket ompi-server output output-filename path personality ppr prefix preload-files rank-by rankby rankfile
			report-events report-pid report-uri rf runtime-options stdin stream-buffering timeout tmpdir tune wd wdir with-ft x
			xml-file xterm add-host add-hostfile memory-alloc-kinds`,
		2: "mca gmca omca gomca prtemca pmixmca gpmixmca",
	}),
	aliases: map[string]string{
		"c": "np", "n": "np", "H": "host", "machinefile": "hostfile", "N": "npernode", "rf": "rankfile",
		"cpus-per-proc": "cpus-per-rank", "mapby": "map-by", "rankby": "rank-by", "bindto": "bind-to",
		"gmca": "mca", "omca": "mca", "gomca": "mca", "prtemca": "mca",
	},
}

// mappingParameters choose a mapper, on the command line or in the environment.
var mappingParameters = []string{"rmaps", "rmaps_base_mapping_policy", "rmaps_base_ranking_policy", "rmaps_default_mapping_policy", "rmaps_default_ranking_policy"}

// hostFileParameters name the host file of a command that gives none, as Kubeflow's MPI operator does.
var hostFileParameters = []string{"orte_default_hostfile", "prte_default_hostfile"}

func (c *command) readOpenMPI(slurm *allocation) {
	c.scan(openMPISyntax)
	c.refuseParts()
	c.forbid("the file maps the ranks itself: leave out this option, or huddle launch", "rankfile", "app", "mca rmaps_rank_file_path")
	c.forbid("say how many ranks go on a node instead, with -N", "npersocket", "ppr")
	c.recordable, c.rsh = true, c.openMPIAgent()
	c.ranks, c.perNode, c.cpusPerRank = c.takeCount("np"), c.takeCount("npernode"), c.takeCount("cpus-per-rank")
	if c.take("pernode") != nil {
		c.perNode = 1
	}
	oversubscribes, _ := strconv.ParseBool(c.parameter("rmaps_base_oversubscribe"))
	c.spread, c.overfill = c.has("bynode"), c.has("oversubscribe") || oversubscribes
	c.readOpenMPIHosts()
	mapping := c.readMapping()
	c.replace("map-by", "rank-by", "bynode", "byslot", "bycore")
	var unset []string
	for _, parameter := range slices.Concat(mappingParameters, hostFileParameters) {
		c.replace("mca " + parameter)
		unset = append(unset, "OMPI_MCA_"+parameter, "PRTE_MCA_"+parameter)
	}
	c.start = func(hosts []launchfile.Host, files scratch) ([]Process, error) {
		if slurm == nil {
			nameOwnHost(hosts)
		}
		order, file, err := files.save(launchfile.OpenMPI, hosts)
		options := slices.Concat([]string{"-np", strconv.Itoa(len(order)), "--hostfile", file}, mapping, launchfile.KeepDots(order))
		return []Process{{Words: c.with(options...), unset: unset}}, err
	}
}

// nameOwnHost calls this machine by its host name: the sequential mapper of version 4 knows it by no address or alias.
func nameOwnHost(hosts []launchfile.Host) {
	own, err := os.Hostname()
	for rank, host := range hosts {
		if err == nil && (survey.IsThisHost(host.Name) || survey.IsThisHost(host.Address)) {
			hosts[rank].Name = own
		}
	}
}

// parameter returns one of Open MPI's settings, under any of its names, from the command line or else the environment.
func (c *command) parameter(names ...string) string {
	var given, inherited string
	for _, name := range names {
		given, inherited = cmp.Or(given, c.value("mca "+name)), cmp.Or(inherited, os.Getenv("OMPI_MCA_"+name), os.Getenv("PRTE_MCA_"+name))
	}
	return cmp.Or(given, inherited)
}

func (c *command) openMPIAgent() []string {
	first, _, _ := strings.Cut(c.parameter("plm_rsh_agent", "plm_ssh_agent"), ":")
	return strings.Fields(first)
}

// readOpenMPIHosts follows mpirun, for which --host chooses among the hosts of a file.
func (c *command) readOpenMPIHosts() {
	files, fallback := c.take("hostfile"), cmp.Or(c.value("default-hostfile"), c.parameter(hostFileParameters...))
	if c.take("default-hostfile"); files == nil && fallback != "" && fallback != "none" {
		files = []string{fallback}
	}
	filed := c.readHostFiles(files, allCPUs)
	if filed == nil {
		c.hosts = c.readHostLists(c.take("host"), 1)
		return
	}
	c.hosts = filed
	if chosen := c.readHostLists(c.take("host"), allCPUs); chosen != nil {
		var err error
		c.hosts, err = choose(chosen, filed, "the host file")
		c.err = cmp.Or(c.err, err)
	}
}

// readMapping takes from --map-by how many ranks and CPUs go where, and returns the options that stand in for it.
func (c *command) readMapping() []string {
	text := cmp.Or(c.value("map-by"), c.parameter("rmaps_base_mapping_policy", "rmaps_default_mapping_policy"))
	where := "--map-by " + text
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ':' || r == ',' })
	switch {
	case strings.HasPrefix(strings.ToLower(text), "rankfile"):
		c.fail("%s: the file maps the ranks itself: leave out this option, or huddle launch", where)
	case len(parts) > 2 && parts[0] == "ppr" && parts[2] == "node":
		c.perNode = c.number(parts[1], where)
	case len(parts) > 0 && parts[0] == "ppr":
		c.fail("%s: say how many ranks go on a node instead, with ppr:N:node", where)
	}
	mapper := "seq"
	for _, part := range parts {
		switch cpus, isCPUs := strings.CutPrefix(part, "pe="); {
		case isCPUs:
			c.cpusPerRank = c.number(cpus, where)
		case part == "node", part == "span":
			c.spread = true
		case part == "oversubscribe":
			c.overfill = true
		case part == "hwtcpus":
			mapper += ":hwtcpus"
		}
	}
	if c.cpusPerRank > 0 {
		return []string{"--map-by", mapper + ":pe=" + strconv.Itoa(c.cpusPerRank)}
	}
	if c.has("bind-to", "bind-to-core", "bind-to-socket") || c.parameter("hwloc_base_binding_policy") != "" {
		return []string{"--map-by", mapper}
	}
	// Unbound, a rank keeps the CPUs that Slurm gave it, and two jobs on a node do not both take its first cores.
	return []string{"--map-by", mapper, "--bind-to", "none"}
}
