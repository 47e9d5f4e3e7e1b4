//go:build linux

package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/probe/measure"
)

var oneCPUEach = []string{"--run-as", "self", "--cpus", "1"}

// awaitBoost knows nothing of Huddle. It lets data arrive on a socket until its own CPU weight is raised.
func awaitBoost() error {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	cgroup, _ := measure.OwnCgroup("cpu")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		_, _ = syscall.Read(pair[1], make([]byte, 1))
		_, _ = syscall.Write(pair[0], []byte{0})
		if weight := cgroup.Read("cpu.shares") + cgroup.Read("cpu.weight"); weight != "1024" && weight != "100" && weight != "" {
			return nil
		}
	}
	return errors.New("no boost came")
}

func TestUnmodifiedProgramsAreBoosted(t *testing.T) {
	s := sharingCluster(t, oneCPUEach)
	for _, cosched := range []string{"pb", "dcs"} {
		var runs errgroup.Group
		runs.Go(func() error {
			_, err := s.Huddle("run", "--ranks", "2", "--cosched", cosched, "--", "sh", "-c", "until [ -e $0 ]; do sleep 0.1; done", cosched)
			return err
		})
		_, err := s.Huddle("run", "--cosched", cosched, "--", thisBinary(t), "await-boost")
		must(t, errors.Join(err, s.Write(cosched, nil), runs.Wait()))
	}
}

func TestAJobIsToldWhichPolicyRanInstead(t *testing.T) {
	s := sharingCluster(t, oneCPUEach, lab.MPIPrograms...)
	_, err := s.Mpirun(s.Hosts) // That builds mpibench.
	must(t, err)
	must(t, s.Write("enough", nil))
	token, err := os.ReadFile(s.Path("server", "admin.token"))
	must(t, err)

	const barriers = " --mpi -- ./mpibench barrier 0 10"
	for flags, want := range map[string]string{
		"sb -- true":            "local",
		"spin-yield -- true":    "local",
		"cc" + barriers:         "spin-yield",
		"spin-yield" + barriers: "",
		"pb" + barriers:         "",
		"cc -- " + thisBinary(t) + " chatter mark": "",
	} {
		output, err := s.Run(lab.Head, "env", "HUDDLE_TOKEN="+string(token), "sh", "-c", "exec 2>&1 ./huddle run --ranks 2 --cosched "+flags)
		must(t, err)
		if told := strings.Count(output, want+" ran instead"); told != min(len(want), 1) {
			t.Errorf("--cosched %s printed:\n%s", flags, output)
		}
	}
}
