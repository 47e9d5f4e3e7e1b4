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
	// Address, if known, stands in for a name that a launcher's file cannot hold.
	Address string
}

// misread matches names that Open MPI would take for another host, or skip, without an error.
var misread = regexp.MustCompile(`#|//|/\*|^\^`)

// word returns what a launcher's file calls the host.
func (h Host) word() (string, error) {
	word := h.Name
	if misread.MatchString(word) && h.Address != "" {
		word = h.Address
	}
	if misread.MatchString(word) {
		return "", fmt.Errorf("a launcher would misread the name %q: rename the node, or give it an address", h.Name)
	}
	return word, cluster.CheckName(word)
}

// writeLines writes a line for each rank, and nothing if any host cannot be written.
func writeLines(w io.Writer, hosts []Host, line func(rank int, host string) string) error {
	words := make([]string, len(hosts))
	for rank, host := range hosts {
		var err error
		if rank > 0 && host == hosts[rank-1] {
			words[rank] = words[rank-1]
		} else if words[rank], err = host.word(); err != nil {
			return fmt.Errorf("the host of rank %d: %w", rank, err)
		}
	}
	out := bufio.NewWriter(w)
	for rank, word := range words {
		fmt.Fprintln(out, line(rank, word))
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
	command := fmt.Sprintf("mpirun -np %d --hostfile %s --map-by seq --bind-to none", len(hosts), shellQuote(hostsFile))
	if slices.ContainsFunc(hosts, func(h Host) bool { return strings.Contains(h.Name, ".") }) {
		// Each version ignores the other's option.
		command += " --mca orte_keep_fqdn_hostnames 1 --mca prte_keep_fqdn_hostnames 1"
	}
	return command + " ./your-program"
}

var plainWord = regexp.MustCompile(`^[\w./:+-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
