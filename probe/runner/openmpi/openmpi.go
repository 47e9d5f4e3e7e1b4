//go:build linux

// Package openmpi runs an unmodified Open MPI program with no ssh.
//
// mpirun runs on rank 0's node. In place of ssh it calls a script that hands each daemon's command line to the shim,
// and the server passes that to the daemon's node. Every rank starts as a script that pins it and gives it its own output.
// Both are shell scripts, since the job's user may have no right to run the probe's binary.
package openmpi

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/probe/runner/confine"
)

// The programs that a node needs.
const (
	Launcher = "mpirun"
	Pinner   = "taskset"
)

const (
	// hostPrefix and an index stand for a node, whose own name need not resolve, and may hold dots or be this machine's.
	hostPrefix  = "huddlepeer"
	dirVariable = "HUDDLE_MPI_DIR"
	sh, bash    = "/bin/sh", "/bin/bash"
)

func alias(host int) string { return fmt.Sprint(hostPrefix, host) }

// shell returns a command that runs a script, and reads none of the user's start-up files.
// dash would drop the variables whose names it cannot use, such as bash's exported functions.
func shell(script string) []string {
	if _, err := os.Stat(bash); err != nil {
		return []string{sh, "-c", script}
	}
	return []string{bash, "--norc", "-p", "-c", script}
}

// Session is one job on one node.
type Session struct {
	// Dir holds the scripts and pipes. Only its folder Work is the user's to write.
	Dir       string
	Spec      protocol.Spec
	Interface string
	// Crowded says that the node offers more CPUs than it has.
	Crowded bool
	// SharesMachine says that another of the job's nodes is on this machine.
	SharesMachine bool
}

func (s Session) path(name ...any) string { return filepath.Join(s.Dir, fmt.Sprint(name...)) }

// Work is the folder of Open MPI's own files.
func (s Session) Work() string { return s.path("work") }

// Requests is the pipe on which mpirun asks for daemons.
func (s Session) Requests() string { return s.path("requests") }

// Output returns the pipes that a rank writes to.
func (s Session) Output(rank int32) (stdout, stderr string) {
	return s.path("stdout.", rank), s.path("stderr.", rank)
}

// Started reports whether any rank has started here.
func (s Session) Started() bool {
	_, err := os.Lstat(s.path("work/started"))
	return err == nil
}

// RankScript returns the path and the text of the script that a rank starts as.
func (s Session) RankScript(rank int32, pinner string, cpus []int, env []string) (path, text string) {
	stdout, stderr := s.Output(rank)
	stdin := os.DevNull
	if rank == 0 {
		stdin = "/proc/$PPID/fd/0" // mpirun passes no input to a rank whose output it does not carry, so the rank takes mpirun's.
	}
	// mpirun hands its own settings to every rank, and some are true only of its node.
	exports := quote(append(s.Settings(), env...)...)
	// On its own command line, mpirun would take a colon or --mca among the program's arguments for itself.
	command := quote(append([]string{pinner, "-c", confine.List(cpus)}, s.Spec.Command...)...)
	return s.path("rank.", rank), fmt.Sprintf("exec <%s >%s 2>%s\n: >%s\n%sexport %s\nexec %s\n",
		stdin, quote(stdout), quote(stderr), quote(s.path("work/started")), s.restoreSlurm(), exports, command)
}

// LauncherFiles returns the text of the files that mpirun reads, by path.
func (s Session) LauncherFiles() map[string]string {
	var hosts strings.Builder
	ownName, _ := os.Hostname()
	for _, host := range s.Spec.HostOf {
		if host == s.Spec.Self {
			fmt.Fprintln(&hosts, ownName)
		} else {
			fmt.Fprintln(&hosts, alias(host))
		}
	}
	// mpirun asks for the shell to write its command lines for. Those for bash suit sh, and read no profile.
	agent := `case $2 in echo*) echo /bin/bash ;; *) printf '%s\n' "$*" >` + quote(s.Requests()) + " ;; esac\n"
	return map[string]string{s.path("hosts"): hosts.String(), s.path("agent"): agent}
}

// LauncherArguments returns what follows mpirun.
func (s Session) LauncherArguments() []string {
	return append([]string{"-n", strconv.Itoa(len(s.Spec.HostOf)), "--hostfile", s.path("hosts"), "--map-by", "seq", "--bind-to", "none", "--stdin", "none"},
		shell(`. "$`+dirVariable+`/rank.$OMPI_COMM_WORLD_RANK"`)...)
}

// Sent returns what a rank recorded of its messages when it finished.
func (s Session) Sent(rank int32, readFile func(string) ([]byte, error)) (volumes []protocol.Volume) {
	profile, _ := readFile(s.path("work/traffic.", rank, ".prof"))
	// The other lines would have the reader ask for the files of the other ranks.
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(profile)), func(line []byte) bool { return line[0] != 'E' && line[0] != 'I' })
	matrix, err := traffic.Read(bytes.NewReader(bytes.Join(lines, nil)))
	if err != nil {
		return nil // The rank sent nothing, or never finished.
	}
	for _, flow := range matrix.Flows {
		if flow.Src == rank && int(flow.Dst) < len(s.Spec.HostOf) {
			volumes = append(volumes, protocol.Volume(flow))
		}
	}
	return volumes
}

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
