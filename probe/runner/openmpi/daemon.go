//go:build linux

package openmpi

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// DaemonCommand waits for the daemon's command line on its input.
// A process that was born later, into a frozen cgroup, would hold up the shim.
func DaemonCommand() []string { return shell(`read -r line && eval "$line"`) }

// ParseRequest reads a line from Requests.
func (s Session) ParseRequest(line string) (host int, daemon string, ok bool) {
	name, daemon, _ := strings.Cut(line, " ")
	host, err := strconv.Atoi(strings.TrimPrefix(name, hostPrefix))
	return host, daemon, err == nil && host >= 0 && host < len(s.Spec.Hosts) && host != s.Spec.Self
}

// forwarded matches a setting on the command line of a daemon of version 5.
var forwarded = regexp.MustCompile(` --prtemca (\w+) "[^"]*"`)

// slurmVariables are all that a daemon reads when it is told that Slurm started it.
var slurmVariables = []string{"SLURM_JOBID", "SLURM_NODEID", "SLURMD_NODENAME"}

// DaemonLine fits the command line that mpirun wrote to this node.
func (s Session) DaemonLine(line string) string {
	own, exports := s.Settings(), ""
	line = forwarded.ReplaceAllStringFunc(line, func(option string) string {
		switch name := forwarded.FindStringSubmatch(option)[1]; {
		case name == "ess" && s.SharesMachine:
			// Ranks with one host name are taken for neighbours, and only Slurm may give a daemon another.
			exports = "export SLURM_JOBID=0 SLURM_NODEID=0 SLURMD_NODENAME=" + alias(s.Spec.Self) + "; "
			return " --prtemca ess slurm"
		case isSet(own, prte+name):
			return "" // The folder and the interface of mpirun's node would win over this one's.
		}
		return option
	})
	return exports + line
}

// restoreSlurm returns the lines that undo for a rank what DaemonLine exports.
func (s Session) restoreSlurm() (lines string) {
	if !s.SharesMachine {
		return ""
	}
	lines = fmt.Sprintln("unset", strings.Join(slurmVariables, " "))
	for _, setting := range s.Spec.Env {
		if name, _, _ := strings.Cut(setting, "="); slices.Contains(slurmVariables, name) {
			lines += fmt.Sprintln("export", quote(setting))
		}
	}
	return lines
}

// SharesMachine reports whether another of a job's nodes has an address of this machine.
func SharesMachine(spec protocol.Spec) bool {
	own, _ := net.InterfaceAddrs()
	for index, host := range spec.Hosts {
		text, _, _ := net.SplitHostPort(host.Address)
		ip := net.ParseIP(text)
		if index != spec.Self && (ip.IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool {
			network, isIP := address.(*net.IPNet)
			return isIP && network.IP.Equal(ip)
		})) {
			return true
		}
	}
	return false
}
