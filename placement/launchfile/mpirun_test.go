package launchfile_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/placement/launchfile"
)

const (
	// agent stands in for ssh. It runs the command here, and tells it which host it is on.
	agent = `#!/bin/sh
export PLAYED_HOST="$1" TMPDIR="$TMPDIR/$1"
shift
mkdir -p "$TMPDIR"
exec sh -c "$*"
`
	// program lingers, since Open MPI 5 can hang when a rank ends while others are being started.
	program = `#!/bin/sh
echo "rank $OMPI_COMM_WORLD_RANK on $PLAYED_HOST"
sleep 0.3
`
	// hostsFile needs quoting.
	hostsFile = "the job's hosts"
)

func TestOpenMPIKeepsTheOrder(t *testing.T) {
	if _, err := exec.LookPath("mpirun"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("CI must have Open MPI's mpirun")
		}
		t.Skip("Open MPI's mpirun is not installed")
	}
	local, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	for name, names := range map[string][]string{
		"launched from the second host": {"n2", local, "n2", local},
		"names with dots":               {"gpu.east.example", "gpu.west.example", "gpu.east.example"},
		"many ranks on a host":          append(slices.Repeat([]string{"n2"}, 9), "n1", "n2"),
	} {
		t.Run(name, func(t *testing.T) {
			output := launch(t, named(names...), local)
			for rank, host := range names {
				if !strings.Contains(output, fmt.Sprintf("rank %d on %s\n", rank, host)) {
					t.Errorf("rank %d did not run on %s:\n%s", rank, host, output)
				}
			}
		})
	}
}

// launch gives the printed command to a shell, as a user would.
func launch(t *testing.T, hosts []launchfile.Host, local string) (output string) {
	t.Helper()
	file := write(t, launchfile.OpenMPI, launchfile.Job{Hosts: hosts})
	folder := t.TempDir()
	for name, content := range map[string]string{hostsFile: file.Text, "agent": agent, "your-program": program} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", "exec "+launchfile.Command(hosts, hostsFile))
	shell.Dir, shell.WaitDelay = folder, time.Second
	shell.Env = append(os.Environ(), "PLAYED_HOST="+local, "TMPDIR="+folder,
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		// Version 4: use the agent, loopback and no DNS. Daemons on one machine would fight over hwloc's shared memory.
		"OMPI_MCA_plm_rsh_agent="+filepath.Join(folder, "agent"), "OMPI_MCA_oob_tcp_if_include=lo",
		"OMPI_MCA_if_base_do_not_resolve=1", "OMPI_MCA_rtc=^hwloc",
		// Version 5, which reaches its daemons on this machine's own address.
		"PRTE_MCA_plm_ssh_agent="+filepath.Join(folder, "agent"), "PRTE_MCA_prte_do_not_resolve=1")
	combined, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, combined)
	}
	return string(combined)
}
