//go:build linux

package transport_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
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

// programs are what the ranks run. stop ends with SIGTERM.
var programs = map[string]func(stop context.Context, job *transport.Job) error{
	"brief chatter": func(_ context.Context, job *transport.Job) error {
		_, err := gang.Chatter(job, func(received int) bool { return received >= 50 })
		return err
	},
	"chatter": func(stop context.Context, job *transport.Job) error {
		_, err := gang.Chatter(job, func(int) bool { return stop.Err() != nil })
		return err
	},
	"swap sizes":  swapSizes,
	"last words":  lastWords,
	"gather":      gather,
	"misuse":      misuse,
	"flood":       flood,
	"leave early": leaveEarly,
}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == rankCommand {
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

func pattern(size int) []byte { return bytes.Repeat([]byte("0123456"), size/7+1)[:size] }

// swapSizes has both ranks send everything before either receives.
func swapSizes(_ context.Context, job *transport.Job) error {
	sizes, other := []int{0, 1, 4087, 4088, 4096, 0, 16 << 10, 5 << 20, 3}, 1-job.Rank()
	for _, size := range sizes {
		if err := job.Send(other, pattern(size)); err != nil {
			return err
		}
	}
	for _, size := range sizes {
		if got, err := job.Receive(other); err != nil || !bytes.Equal(got, pattern(size)) {
			return errors.Join(err, fmt.Errorf("a message of %d bytes came as %d", size, len(got)))
		}
	}
	return nil
}

// lastWords has rank 1 close at once after a message, which rank 0 reads late.
func lastWords(_ context.Context, job *transport.Job) error {
	if job.Rank() == 1 {
		return job.Send(0, pattern(100_000))
	}
	time.Sleep(50 * time.Millisecond)
	got, err := job.Receive(1)
	_, after := job.Receive(1)
	fmt.Println(bytes.Equal(got, pattern(100_000)), after)
	return err
}

func gather(_ context.Context, job *transport.Job) error {
	const each = 20
	if job.Rank() > 0 {
		for number := range byte(each) {
			if err := job.Send(0, []byte{byte(job.Rank()), number}); err != nil {
				return err
			}
		}
		return nil
	}
	counts := make([]byte, job.Size())
	for {
		from, message, err := job.ReceiveAny()
		if err != nil {
			fmt.Printf("%d %v\n", counts, err)
			return nil
		}
		if !bytes.Equal(message, []byte{byte(from), counts[from]}) {
			return fmt.Errorf("rank %d sent %v after %d messages", from, message, counts[from])
		}
		counts[from]++
	}
}

func misuse(ctx context.Context, job *transport.Job) error {
	_, fromSelf := job.Receive(0)
	_, again := transport.Join(ctx)
	fmt.Println(errors.Join(job.Send(1, nil), job.Send(-1, nil), fromSelf, again, job.Close(), job.Send(0, nil), job.Close()))
	return nil
}

// flood has rank 0 fill its window while rank 1 sleeps until SIGTERM.
func flood(stop context.Context, job *transport.Job) error {
	if job.Rank() == 0 {
		return job.Send(1, pattern(4*smallPool))
	}
	<-stop.Done()
	if got, err := job.Receive(0); err != nil || !bytes.Equal(got, pattern(4*smallPool)) {
		return errors.Join(err, errors.New("the message is damaged"))
	}
	return nil
}

func leaveEarly(_ context.Context, job *transport.Job) error {
	if job.Rank() == 0 {
		fmt.Println(job.Send(1, pattern(4*smallPool)))
	}
	return nil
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

func start(t *testing.T, nodes *gang.Nodes, program, policy string, hostOf ...int) *gang.Job {
	t.Helper()
	job, err := nodes.Admit(policy, hostOf...)
	must(t, err)
	for range hostOf {
		must(t, job.StartRank(os.Args[0], rankCommand, program))
	}
	return job
}

func finish(t *testing.T, job *gang.Job) string {
	t.Helper()
	output, err := job.Wait()
	must(t, err)
	return output
}

// awaitHeld waits until a job has touched so much of the first node's pool, by when all its ranks have joined.
func awaitHeld(t *testing.T, nodes *gang.Nodes, job *gang.Job, bytes int) {
	t.Helper()
	must(t, lab.Await(patience, func() error {
		if held := nodes.Pools[0].Held(job.ID); held < bytes {
			return fmt.Errorf("%s holds %d bytes, want %d", job.ID, held, bytes)
		}
		return nil
	}))
}
