//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"huddle": main}) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	var scripts atomic.Int32
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("XDG_DATA_HOME", env.WorkDir)
			// Each script has loopback addresses of its own, so that all can use the fixed ports.
			env.Setenv("NET", fmt.Sprintf("127.%d.%d", 80+scripts.Add(1), os.Getpid()%250))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "eventually": eventually, "alone": alone},
	})
}

// exits STATUS COMMAND... checks the exit status.
func exits(script *testscript.TestScript, _ bool, args []string) {
	if got := fmt.Sprint(script.Exec(args[1], args[2:]...)); got != "exit status "+args[0] {
		script.Fatalf("got %s", got)
	}
}

func await(script *testscript.TestScript, check func() error) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			script.Fatalf("%v", err)
		}
	}
}

// eventually COMMAND... repeats a command until it succeeds.
func eventually(script *testscript.TestScript, _ bool, args []string) {
	await(script, func() error { return script.Exec(args[0], args[1:]...) })
}

// alone waits until nothing runs that the script started: no huddle, and no database in its folder.
func alone(script *testscript.TestScript, _ bool, _ []string) {
	work := script.Getenv("WORK")
	await(script, func() error {
		all, _ := procfs.AllProcs()
		for _, process := range all {
			directory, _ := process.Cwd()
			if environment, _ := process.Environ(); strings.HasPrefix(directory, work) || slices.Contains(environment, "WORK="+work) {
				words, _ := process.CmdLine()
				return fmt.Errorf("%v still runs", words)
			}
		}
		return nil
	})
}
