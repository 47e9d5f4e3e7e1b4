//go:build linux

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/internal/lab/gang"
	"github.com/huddle-sched/huddle/transport"
)

const (
	rankCommand  = "rank"
	messageBytes = 64 << 10
	// computeTime is the work between two exchanges.
	computeTime = 100 * time.Microsecond
	// A longer step of the clock means that the rank was off its CPU, and is not work.
	longestStep = 20 * time.Microsecond
)

// period is when the work of all jobs counts, so that starting and ending do not. The nodes share one clock.
type period struct{ from, until time.Time }

func periodAfter(delay, length time.Duration) period {
	from := time.Now().Add(delay)
	return period{from, from.Add(length)}
}

func (p period) words() []string {
	return []string{p.from.Format(time.RFC3339Nano), p.until.Format(time.RFC3339Nano)}
}

func (p period) count(now time.Time) int {
	if now.Before(p.from) || now.After(p.until) {
		return 0
	}
	return 1
}

// runRank runs a rank of a job of two. Rank 1 prints how much was done.
func runRank(program string, words []string) error {
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	job, err := transport.Join(stop)
	if err != nil {
		return err
	}
	defer job.Close()
	var done int
	if program == "chatter" {
		done, err = gang.Chatter(job, func(int) bool { return stop.Err() != nil })
	} else {
		done, err = runTimed(job, program, words)
	}
	if err == nil && job.Rank() == 1 {
		fmt.Println(done)
	}
	return err
}

func runTimed(job *transport.Job, program string, words []string) (done int, err error) {
	var p period
	switch {
	case len(words) != 2 || errors.Join(p.from.UnmarshalText([]byte(words[0])), p.until.UnmarshalText([]byte(words[1]))) != nil:
		return 0, errors.New("give the two ends of the period")
	case time.Now().After(p.from):
		return 0, errors.New("the job started too late: the machine is busy")
	case program == "exchange":
		done, err = exchange(job, p)
	case job.Rank() == 0:
		err = pour(job, p)
	default:
		done, err = drink(job, p)
	}
	if errors.Is(err, transport.ErrPeerGone) && time.Now().After(p.until) {
		return done, nil
	}
	return done, err
}

func pour(job *transport.Job, p period) (err error) {
	message := make([]byte, messageBytes)
	for number := uint64(0); err == nil && time.Now().Before(p.until); number++ {
		binary.BigEndian.PutUint64(message, number)
		err = job.Send(1, message)
	}
	return err
}

func drink(job *transport.Job, p period) (messages int, err error) {
	var message []byte
	for number := uint64(0); ; number++ {
		if message, err = job.ReceiveInto(message, 0); err != nil {
			return messages, err
		}
		if got := binary.BigEndian.Uint64(message); got != number {
			return 0, fmt.Errorf("message %d came in place of %d", got, number)
		}
		messages += p.count(time.Now())
	}
}

// exchange computes, swaps a small message with the other rank, and so on.
func exchange(job *transport.Job, p period) (rounds int, err error) {
	message, other := make([]byte, 8), 1-job.Rank()
	for err == nil && time.Now().Before(p.until) {
		compute()
		if err = job.Send(other, message); err == nil {
			message, err = job.ReceiveInto(message, other)
		}
		rounds += p.count(time.Now())
	}
	return rounds, err
}

func compute() {
	for left, last := computeTime, time.Now(); left > 0; {
		now := time.Now()
		if step := now.Sub(last); step < longestStep {
			left -= step
		}
		last = now
	}
}
