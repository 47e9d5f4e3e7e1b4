//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

var asNobody = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}

// Only root can enter a host. So, as with sshd, a login already waits on each, behind two named pipes.
// It is no child of the survey, and no signal reaches it.
const (
	login = `exec <"$0.in" >"$0.out"; read -r words; exec sh -c "$words"`
	rsh   = "#!/bin/sh\ncat \"$1.out\" &\n{ shift; echo \"$*\"; exec cat; } >\"$1.in\"\n"
)

// surveyAsNobody opens one login on each host, and returns the command that surveys through them.
func surveyAsNobody(t *testing.T, l *lab.Lab) []string {
	t.Helper()
	must(t, l.Write("rsh", []byte(rsh)))
	for _, host := range l.Hosts {
		for _, pipe := range []string{l.Path(host + ".in"), l.Path(host + ".out")} {
			must(t, errors.Join(syscall.Mkfifo(pipe, 0), os.Chmod(pipe, 0o666)))
		}
		_, err := l.Start(host, slices.Concat(asNobody, []string{"sh", "-c", login, host})...)
		must(t, err)
	}
	return slices.Concat(asNobody, []string{"./huddle", "survey", "--rsh", "./rsh", "--hosts", strings.Join(l.Hosts, ","), "-o", "json"})
}

// awaitGone waits until no process in the lab has this text in its command line.
func awaitGone(t *testing.T, l *lab.Lab, text string) {
	t.Helper()
	must(t, lab.Await(patience, func() error {
		for _, host := range append([]string{lab.Head}, l.Hosts...) {
			ids, err := l.Processes(host)
			must(t, err)
			for _, id := range ids {
				if words, err := os.ReadFile("/proc/" + id + "/cmdline"); err == nil && strings.Contains(string(words), text) {
					return fmt.Errorf("%q is left on %s", words, host)
				}
			}
		}
		return nil
	}))
}

const anyProcess = ""

func TestSurveyWithoutRootFindsTheRacks(t *testing.T) {
	l := up(t, twoRacks(4), "setpriv")
	found, err := lab.Decode[cluster.Cluster](l.Run(lab.Head, surveyAsNobody(t, l)...))
	must(t, err)
	must(t, l.CheckRacks(found))
	checkSpeeds(t, l, found)
	awaitGone(t, l, anyProcess)
}

func TestKilledSurveyLeavesNothingRunning(t *testing.T) {
	l := up(t, twoRacks(4), "setpriv")
	survey, err := l.Start(lab.Head, surveyAsNobody(t, l)...)
	must(t, err)
	must(t, lab.Await(patience, func() error {
		counters, err := l.Counters()
		if err == nil && counters["rack0"].Up < int64(64*cluster.KiB) {
			return fmt.Errorf("no bandwidth test has begun:\n%s", survey.Log())
		}
		return err
	}))
	if !survey.Running() {
		t.Fatalf("the survey ended before it could be killed:\n%s", survey.Log())
	}
	survey.Stop(syscall.SIGKILL)
	awaitGone(t, l, anyProcess)
}
