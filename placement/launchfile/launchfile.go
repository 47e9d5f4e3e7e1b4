// Package launchfile writes a placement as the files and commands that launchers take.
package launchfile

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// Host is the node of one rank.
type Host struct {
	Name string
	// Address, if known, stands in for a name that is no host name, such as "rack1/n2".
	Address string
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// word returns what a launcher's file calls the host.
func (h Host) word() string {
	if h.Address != "" && !hostName.MatchString(h.Name) {
		return h.Address
	}
	return h.Name
}

// writeLines writes a line for each rank, and nothing if any host cannot be written.
func writeLines(w io.Writer, hosts []Host, line func(rank int, host string) string) error {
	for rank, host := range hosts {
		if err := cluster.CheckName(host.word()); err != nil {
			return fmt.Errorf("the host of rank %d: %w", rank, err)
		}
	}
	out := bufio.NewWriter(w)
	for rank, host := range hosts {
		fmt.Fprintln(out, line(rank, host.word()))
	}
	return out.Flush()
}

// WriteHosts writes one host on each line, in rank order.
func WriteHosts(w io.Writer, hosts []Host) error {
	return writeLines(w, hosts, func(_ int, host string) string { return host })
}

// WriteRankfile writes Open MPI's rankfile, which also binds: the ranks of a
// host take cpusPerRank cores each, in turn from core 0. Zero means one.
func WriteRankfile(w io.Writer, hosts []Host, cpusPerRank int) error {
	if cpusPerRank < 0 || cpusPerRank > cluster.MaxCPUs {
		return fmt.Errorf("CPUs per rank must be from 1 to %d, not %d", cluster.MaxCPUs, cpusPerRank)
	}
	cores := max(cpusPerRank, 1)
	taken := map[string]int{}
	return writeLines(w, hosts, func(rank int, host string) string {
		first := taken[host]
		taken[host] += cores
		if cores == 1 {
			return fmt.Sprintf("rank %d=%s slot=%d", rank, host, first)
		}
		return fmt.Sprintf("rank %d=%s slot=%d-%d", rank, host, first, first+cores-1)
	})
}

// Command returns the mpirun command, for Open MPI 4 and 5, that starts
// rank i on line i of hostsFile, as written by WriteHosts.
func Command(hosts []Host, hostsFile string) string {
	if strings.HasPrefix(hostsFile, "-") {
		hostsFile = "./" + hostsFile
	}
	// Unbound, a rank can use all its CPUs, and two jobs on a node do not both take its first cores.
	command := fmt.Sprintf("mpirun -np %d --hostfile %s --map-by seq --bind-to none", len(hosts), ShellQuote(hostsFile))
	if slices.ContainsFunc(hosts, func(h Host) bool { return strings.Contains(h.word(), ".") }) {
		// Each version ignores the other's option.
		command += " --mca orte_keep_fqdn_hostnames 1 --mca prte_keep_fqdn_hostnames 1"
	}
	return command + " ./your-program"
}

var plainWord = regexp.MustCompile(`^[\w./:+-]+$`)

// ShellQuote returns the word as a POSIX shell must be given it.
func ShellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// HostsCommand returns the shell command that writes what WriteHosts would into hostsFile.
func HostsCommand(hosts []Host, hostsFile string) string {
	words := []string{`printf '%s\n'`}
	for _, host := range hosts {
		words = append(words, ShellQuote(host.word()))
	}
	return strings.Join(append(words, ">", ShellQuote(hostsFile)), " ")
}
