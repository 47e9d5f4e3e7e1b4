//go:build linux

package transport_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/lab/gang"
	"github.com/huddle-sched/huddle/transport"
)

// programs are what the ranks run. stop ends with SIGTERM.
var programs = map[string]func(stop context.Context, job *transport.Job) error{
	"brief chatter": func(_ context.Context, job *transport.Job) error {
		_, err := gang.Chatter(job, func(received int) bool { return received >= 50 })
		return err
	},
	"chatter": func(stop context.Context, job *transport.Job) error {
		// The file says that a rank has heard from all, and so that all have joined.
		mark := sync.OnceFunc(func() { _ = os.WriteFile(os.Args[3], nil, 0o600) })
		_, err := gang.Chatter(job, func(int) bool {
			mark()
			return stop.Err() != nil
		})
		return err
	},
	"swap and idle": func(stop context.Context, job *transport.Job) error {
		err := swapSizes(stop, job)
		<-stop.Done()
		return err
	},
	"swap sizes":  swapSizes,
	"last words":  lastWords,
	"gather":      gather,
	"misuse":      misuse,
	"flood":       flood,
	"leave early": leaveEarly,
	"overlap":     overlap,
	"overrun":     overrun,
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
		_, err := job.Receive(1)
		return errors.Join(err, job.Send(1, pattern(4*smallPool)))
	}
	if err := job.Send(0, []byte("asleep")); err != nil {
		return err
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

// overlap receives from two goroutines. One is refused, and the other waits for an answer that never comes.
func overlap(_ context.Context, job *transport.Job) error {
	if job.Rank() == 1 {
		_, _ = job.Receive(0)
		return nil
	}
	failures := make(chan error)
	for range 2 {
		go func() {
			_, err := job.Receive(1)
			failures <- err
		}()
	}
	fmt.Println(<-failures)
	return nil
}

// overrun has rank 1 send without end to rank 0, which waits for rank 2. Rank 2 speaks after a while.
func overrun(_ context.Context, job *transport.Job) (err error) {
	switch job.Rank() {
	case 0:
		_, err = job.Receive(2)
	case 1:
		sent := 0
		for message := pattern(1 << 20); job.Send(0, message) == nil; {
			sent++
		}
		fmt.Println(sent)
	case 2:
		time.Sleep(time.Second)
		err = job.Send(0, nil)
	}
	return err
}
