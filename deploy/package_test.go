//go:build linux

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/internal/lab"
)

func TestThePackageHasAWorkingProgramAndValidUnits(t *testing.T) {
	for _, program := range []string{"dpkg-deb", "systemd-analyze"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
	run := func(words ...string) string {
		t.Helper()
		command := exec.Command(words[0], words[1:]...)
		command.Dir = ".."
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", words, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	folder := t.TempDir()
	built, root := filepath.Join(folder, "huddle"), filepath.Join(folder, "root")
	binary, err := lab.Build()
	if err == nil {
		err = os.WriteFile(built, binary, 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	run("deploy/debian/build.sh", built, "abc1234-dirty", runtime.GOARCH, folder)
	run("dpkg-deb", "--extract", filepath.Join(folder, "huddle_0~abc1234+dirty_"+runtime.GOARCH+".deb"), root)
	program := filepath.Join(root, "usr/bin/huddle")
	if completed := run(program, "__complete", "place", "-o", ""); !strings.Contains(completed, "rankfile") {
		t.Errorf("the completions of -o are %q", completed)
	}
	run("bash", "-n", filepath.Join(root, "usr/share/bash-completion/completions/huddle"))
	for _, name := range []string{"huddle-server.service", "huddle-probe.service"} {
		unit := filepath.Join(root, "lib/systemd/system", name)
		run("sed", "-i", "s|/usr/bin/huddle|"+program+"|", unit)
		for complaint := range strings.Lines(run("systemd-analyze", "verify", "--man=no", unit)) {
			if strings.Contains(complaint, name) && !strings.Contains(complaint, "DelegateSubgroup") {
				t.Error(complaint)
			}
		}
	}
}
