//go:build linux

package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/huddle-sched/huddle/internal/protocol"
)

const nobody = "nobody"

// publicDir is one that any user can use.
func publicDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "huddle-test")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))
	return dir
}

func submittersNode(t *testing.T) *node {
	need(t, os.Geteuid() == 0, "root")
	users, err := RunAs(protocol.RunAsSubmitter)
	must(t, err)
	return newNode(t, func(c *Config) { c.Users, c.Dir = users, filepath.Join(publicDir(t), "jobs") })
}

func TestAJobHasItsSubmittersRightsAndNoMore(t *testing.T) {
	t.Parallel()
	n, private, public := submittersNode(t), t.TempDir(), publicDir(t)
	must(t, os.Chmod(private, 0o770))
	must(t, os.WriteFile(filepath.Join(public, "roots"), []byte("#!/bin/sh\n"), 0o770))
	for i, c := range []struct {
		change func(*protocol.Spec)
		code   int
		words  string
	}{
		{func(s *protocol.Spec) { s.User = "" }, 1, "names no Unix user"},
		{func(s *protocol.Spec) { s.User = "root" }, 1, "is root"},
		{func(s *protocol.Spec) { s.User = "0" }, 1, "there is no user 0"},
		{func(s *protocol.Spec) { s.User = "--help" }, 1, "there is no user --help"},
		{func(s *protocol.Spec) { s.Dir = private }, 1, "cannot be used: permission denied"},
		{func(s *protocol.Spec) { s.Command = []string{public + "/roots"} }, 126, "cannot be run: permission denied"},
		{func(s *protocol.Spec) { s.OutputFile = public + "/roots" }, 1, "cannot be written: permission denied"},
		{func(s *protocol.Spec) { s.Command = []string{"ls", n.Dir} }, 2, "status 2"},
		{func(s *protocol.Spec) { s.Dir, s.OutputFile = "", public+"/output" }, 0, ""},
	} {
		spec := script(1, `echo $(id -un) $(id -G) $USER $(pwd) >/dev/stdout`)
		spec.User = nobody
		c.change(&spec)
		checkFailure(t, n.run(fmt.Sprint("launch-", i), spec), c.code, c.words)
	}
	user, err := LookUpUser(nobody)
	must(t, err)
	text, _ := os.ReadFile(public + "/output")
	info, err := os.Stat(public + "/output")
	must(t, err)
	if want := fmt.Sprintf("nobody %d nobody /\n", user.GID); string(text) != want || int(info.Sys().(*syscall.Stat_t).Uid) != user.UID {
		t.Errorf("the job wrote %q to a file of %+v, want %q", text, info.Sys(), want)
	}
}

func TestASettingThatCannotWorkIsRefused(t *testing.T) {
	refusals := map[string]string{"no-such-user": "there is no user"}
	if os.Geteuid() != 0 {
		refusals[protocol.RunAsSubmitter], refusals["root"] = "only root", "only root"
	}
	for who, want := range refusals {
		if _, err := RunAs(who); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--run-as %s gives %v", who, err)
		}
	}
}

func TestTheRunnerWorksWithoutPrivilege(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("every test is running without privilege")
	}
	user, err := LookUpUser(nobody)
	must(t, err)
	binary, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	dir := publicDir(t)
	command := exec.Command(filepath.Join(dir, "test"), "-test.run", "(Setting|TakeTurns|Adopts|KilledShim|Outlives|Pinned)/cgroups")
	// A fork while the copy is open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(command.Path, binary, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	command.Dir, command.Env = dir, []string{"PATH=" + defaultPath}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
