//go:build linux

package transport_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/lab/gang"
	"github.com/huddle-sched/huddle/transport"
	"github.com/huddle-sched/huddle/transport/pool"
)

const (
	rankCommand = "rank"
	smallPool   = 64 * pool.BufferBytes
	flushLimit  = time.Millisecond
	patience    = time.Minute
)

// The layouts have two nodes. Ranks on one use shared memory, and on both TCP too.
var layouts = map[string][]int{"one node": {0, 0}, "two nodes": {0, 1}}

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == rankCommand {
		if err := runRank(programs[os.Args[2]]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func runRank(program func(context.Context, *transport.Job) error) error {
	time.AfterFunc(2*patience, func() { panic("the rank hangs") })
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	job, err := transport.Join(context.Background())
	if err != nil {
		return err
	}
	defer job.Close()
	return program(stop, job)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func up(t *testing.T, poolBytes int, mode pool.Mode) *gang.Nodes {
	t.Helper()
	nodes, err := gang.Up(2, poolBytes, mode)
	must(t, err)
	t.Cleanup(nodes.Close)
	return nodes
}

// start gives the ranks the path of a file, as their last argument.
func start(t *testing.T, nodes *gang.Nodes, program, policy string, hostOf ...int) *gang.Job {
	t.Helper()
	mark := filepath.Join(t.TempDir(), "mark")
	job, err := nodes.Admit(policy, hostOf...)
	must(t, err)
	for range hostOf {
		must(t, job.StartRank(os.Args[0], rankCommand, program, mark))
	}
	return job
}

func finish(t *testing.T, job *gang.Job) string {
	t.Helper()
	output, err := job.Wait()
	must(t, err)
	return output
}

// awaitHeld waits until a job has touched so much of the first node's pool.
func awaitHeld(t *testing.T, nodes *gang.Nodes, job *gang.Job, bytes int) {
	t.Helper()
	must(t, lab.Await(patience, func() error {
		if held := nodes.Pools[0].Held(job.ID); held < bytes {
			return fmt.Errorf("%s holds %d bytes, want %d", job.ID, held, bytes)
		}
		return nil
	}))
}
