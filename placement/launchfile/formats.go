package launchfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Format is one launcher's file.
type Format struct {
	Name, Summary string
	Shape         Shape

	file    string
	lines   func(order Order, cpusPerRank int) []string
	command func(order Order, file string) string
	// anyName lets through names that are no host names, for programs other than launchers.
	anyName bool
	// namesOnly is set where the launcher would not know a node by its address.
	namesOnly bool
}

// The formats.
var (
	Hosts = Format{Name: "hosts", Summary: "One host on each line, in rank order", Shape: Any,
		file: "huddle-hosts.txt", lines: hostLines, command: openMPICommand, anyName: true}
	OpenMPI = Format{Name: "openmpi", Summary: "Open MPI 4 and 5: a file for the sequential mapper", Shape: Any,
		file: "huddle-hosts.txt", lines: hostLines, command: openMPICommand}
	Rankfile = Format{Name: "rankfile", Summary: "Open MPI 4 and 5: a rankfile, which also binds cores", Shape: Any,
		file: "huddle-rankfile.txt", lines: rankfileLines, command: rankfileCommand}
	MPICH = Format{Name: "mpich", Summary: "MPICH: a machinefile", Shape: Any,
		file: "huddle-machinefile.txt", lines: blockLines("%s:%d"), command: mpichCommand}
	Srun = Format{Name: "srun", Summary: "Slurm: a host file for the arbitrary distribution", Shape: Any,
		file: "huddle-srun.txt", lines: hostLines, command: srunCommand, namesOnly: true}
	Torchrun = Format{Name: "torchrun", Summary: "PyTorch: each node, with the torchrun command for it", Shape: Equal,
		file: "huddle-torchrun.txt", lines: torchrunLines, command: torchrunCommand}
	DeepSpeed = Format{Name: "deepspeed", Summary: "DeepSpeed: a hostfile", Shape: Contiguous,
		file: "huddle-deepspeed.txt", lines: blockLines("%s slots=%d"), command: deepSpeedCommand}
)

// Formats lists every format.
func Formats() []Format { return []Format{Hosts, OpenMPI, Rankfile, MPICH, Srun, Torchrun, DeepSpeed} }

// Names lists the formats' names.
func Names() (names []string) {
	for _, format := range Formats() {
		names = append(names, format.Name)
	}
	return names
}

// Lookup finds a format by its name.
func Lookup(name string) (Format, error) {
	if at := slices.Index(Names(), name); at >= 0 {
		return Formats()[at], nil
	}
	return Format{}, fmt.Errorf("%q is none of %s", name, strings.Join(Names(), ", "))
}

func hostLines(order Order, _ int) []string { return order }

func blockLines(layout string) func(Order, int) []string {
	return func(order Order, _ int) (lines []string) {
		for _, block := range order.Blocks() {
			lines = append(lines, fmt.Sprintf(layout, block.Host, block.Ranks))
		}
		return lines
	}
}

// rankfileLines gives the ranks of a host their cores in turn, from core 0.
func rankfileLines(order Order, cores int) (lines []string) {
	taken := map[string]int{}
	for rank, host := range order {
		line := fmt.Sprintf("rank %d=%s slot=%d", rank, host, taken[host])
		if taken[host] += cores; cores > 1 {
			line += "-" + strconv.Itoa(taken[host]-1)
		}
		lines = append(lines, line)
	}
	return lines
}

func torchrunLines(order Order, _ int) (lines []string) {
	blocks := order.Blocks()
	rendezvous := ShellJoin(Rendezvous(blocks))
	for nodeRank, block := range blocks {
		lines = append(lines, fmt.Sprintf("%s torchrun %s --node_rank=%d --nproc_per_node=%d", block.Host, rendezvous, nodeRank, block.Ranks))
	}
	return lines
}
