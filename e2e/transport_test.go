//go:build linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/lab/gang"
	"github.com/huddle-sched/huddle/transport"
)

// rankPrograms make this binary a job's program, when its first argument names one.
var rankPrograms = map[string]func() error{"chatter": chatter, "await-boost": awaitBoost}

func init() {
	if len(os.Args) > 1 && rankPrograms[os.Args[1]] != nil {
		if err := rankPrograms[os.Args[1]](); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		syscall.Exit(0)
	}
}

// chatter keeps its count of messages in the file that it is given, and goes on until there is a file "enough".
func chatter() error {
	job, err := transport.Join(context.Background())
	if err != nil {
		return err
	}
	defer job.Close()
	_, err = gang.Chatter(job, func(received int) bool {
		if job.Rank() == 0 {
			_ = os.WriteFile(os.Args[2], fmt.Append(nil, received), 0o644)
		}
		_, err := os.Stat("enough")
		return err == nil
	})
	return err
}

// sharingCluster has two nodes, whose jobs share CPUs in short turns.
func sharingCluster(t *testing.T, probeFlags []string, programs ...string) *lab.Server {
	t.Helper()
	s, err := up(t, lab.Config{Racks: lab.Even(1, 2)}, programs...).StartServer("--slice", "20ms", "--slots", "4")
	must(t, err)
	must(t, s.StartProbes(probeFlags...))
	_, err = s.Discovered(t.Context())
	must(t, err)
	return s
}

func thisBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	must(t, err)
	return path
}

func TestTheRingExampleRunsWithinAndAcrossNodes(t *testing.T) {
	s := sharingCluster(t, []string{"--run-as", "nobody", "--cpus", "2"})
	must(t, exec.Command("go", "build", "-o", s.Path("ring"), "../examples/ring").Run())

	output, err := s.Huddle("run", "--ranks", "4", "--cosched", "sb", "--", "./ring")
	must(t, err)
	want := []string{"rank 0 of 4: the sum is 6\n", "rank 1 of 4: the sum is 6\n", "rank 2 of 4: the sum is 6\n", "rank 3 of 4: the sum is 6\n"}
	if !slices.Equal(slices.Sorted(strings.Lines(output)), want) {
		t.Errorf("the ring printed:\n%s", output)
	}
	if _, err := s.Run(lab.Head, "./ring"); err == nil || !strings.Contains(err.Error(), "must be started by huddle run") {
		t.Errorf("outside a job: %v", err)
	}
}

func TestMessagesSurviveGangSwitchesAndAProbesDeath(t *testing.T) {
	flags := []string{"--run-as", "self", "--cpus", "1", "--buffer-pool", "64KiB"}
	s := sharingCluster(t, flags)
	var runs errgroup.Group
	marks := map[string]int{"first": 0, "second": 0, "third": 0}
	for mark := range marks {
		runs.Go(func() error {
			_, err := s.Huddle("run", "--ranks", "2", "--", thisBinary(t), "chatter", mark)
			return err
		})
	}
	awaitProgress := func() {
		t.Helper()
		for mark, before := range marks {
			must(t, lab.Await(patience, func() error {
				text, _ := os.ReadFile(s.Path(mark))
				if marks[mark], _ = strconv.Atoi(string(text)); marks[mark] < before+100 {
					return fmt.Errorf("the %s job has gone from %d messages to %d", mark, before, marks[mark])
				}
				return nil
			}))
		}
	}

	awaitProgress()
	s.Probes[s.Hosts[1]].Stop(syscall.SIGKILL)
	awaitProgress()
	awaitProgress()
	must(t, s.StartProbe(s.Hosts[1], append([]string{"./huddle", "probe"}, flags...)...))
	awaitProgress()
	must(t, s.Write("enough", nil))
	must(t, runs.Wait())
}
