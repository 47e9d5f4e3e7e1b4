//go:build linux

package faults

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/internal/lab"
)

// The machine's own clock is never touched. A server or a probe is built with a package time whose Now adds
// the seconds in a file, and PostgreSQL is run under libfaketime. Monotonic clocks run on, as in a real step.
const (
	clockVariable = "FAULTS_CLOCK"
	readsTheClock = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	clockSource   = `package time

import (
	"syscall"
	"unsafe"
)

var step = func() *int64 {
	path, _ := syscall.Getenv("` + clockVariable + `")
	file, _ := syscall.Open(path, syscall.O_RDONLY, 0)
	defer syscall.Close(file)
	if shared, err := syscall.Mmap(file, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED); err == nil {
		return (*int64)(unsafe.Pointer(&shared[0]))
	}
	return new(int64)
}()
`
)

// BuildSteppable compiles a huddle whose date can be stepped. The first build takes minutes, since all imports time.
func BuildSteppable() (lab.Binary, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	original := filepath.Join(strings.TrimSpace(string(root)), "src", "time")
	source, err := os.ReadFile(filepath.Join(original, "time.go"))
	if err != nil || !bytes.Contains(source, []byte(readsTheClock)) {
		return nil, errors.Join(errors.New("this Go's time.Now is not as expected"), err)
	}
	dir, err := os.MkdirTemp("", "huddle-overlay")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	replaced := map[string]string{}
	for name, text := range map[string]string{"time.go": strings.Replace(string(source), readsTheClock, readsTheClock+"\tsec += *step\n", 1), "step.go": clockSource} {
		replaced[filepath.Join(original, name)] = filepath.Join(dir, name)
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600)); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "huddle")
	if output, err := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", path, "github.com/huddle-sched/huddle/cmd/huddle").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return os.ReadFile(path)
}

// clockSettings are the variables that make a daemon's date follow SetClock.
func (d *Daemon) clockSettings() ([]string, error) {
	if d.Role != Database {
		return []string{clockVariable + "=" + d.clockFile()}, nil
	}
	libraries, _ := filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1")
	if len(libraries) == 0 {
		return nil, errors.New("libfaketime is not installed")
	}
	return []string{"LD_PRELOAD=" + libraries[0], "FAKETIME_TIMESTAMP_FILE=" + d.clockFile(),
		"FAKETIME_CACHE_DURATION=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"}, nil
}

// forgetClocks removes what libfaketime leaves behind when its process is killed.
func (d *Daemon) forgetClocks() {
	for _, run := range d.runs {
		_ = os.Remove(fmt.Sprint("/dev/shm/sem.faketime_sem_", run.Pid))
		_ = os.Remove(fmt.Sprint("/dev/shm/faketime_shm_", run.Pid))
	}
}

func (d *Daemon) clockFile() string { return d.cluster.Path(d.Host + ".clock") }

// SetClock puts a daemon's date so far from the true one. It writes in place, since the file is mapped.
func (d *Daemon) SetClock(offset time.Duration) error {
	content := binary.NativeEndian.AppendUint64(nil, uint64(offset/time.Second))
	if d.Role == Database {
		content = fmt.Appendf(nil, "%+012d\n", offset/time.Second)
	}
	file, err := os.OpenFile(d.clockFile(), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}
