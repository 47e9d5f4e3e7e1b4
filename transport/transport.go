// Package transport passes messages between the ranks of a Go program that was started by huddle run.
//
// Messages from one rank to another arrive once, whole and in order, and may have any size.
// They travel through buffers that the node's probe lends to the job, and a rank waits as the job's --cosched says.
package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/transport/internal/shared"
)

var (
	// ErrNoJob means that the program was not started by huddle run.
	ErrNoJob = errors.New("transport: this program must be started by huddle run")
	// ErrPeerGone means that a rank has closed or died. All the whole messages that came from it are received first.
	ErrPeerGone = errors.New("has closed or died")
	// ErrClosed is the error of any call after Close.
	ErrClosed = errors.New("transport: the job is closed")
	// ErrConcurrent is the error of a call that overlaps another.
	ErrConcurrent = errors.New("transport: only one goroutine at a time may use a job")
)

// Job is one rank's part in a job. One goroutine at a time may use it.
type Job struct {
	rank int
	// peers has every rank. This one's own entry is only an inbox.
	peers  []*peer
	memory *shared.Memory
	self   *shared.Rank
	probe  *net.UnixConn
	waiter

	// backlog is the size of all that was taken in and not yet received.
	backlog int
	// nextSender is where ReceiveAny looks first, so that no rank is starved.
	nextSender int
	inCall     atomic.Bool
	closed     bool
}

// Rank returns this process's number, from 0.
func (j *Job) Rank() int { return j.rank }

// Size returns the number of ranks.
func (j *Job) Size() int { return len(j.peers) }

// Send returns once the message is on its way, and keeps no hold on it.
// While it waits for credit it takes in what others send, so ranks may all send first and then receive.
func (j *Job) Send(to int, message []byte) error {
	if err := j.enter(to); err != nil {
		return err
	}
	defer j.leave()
	p := j.peers[to]
	if to == j.rank {
		p.messages = append(p.messages, slices.Clone(message))
		j.backlog += backlogOf(len(message))
		return nil
	}
	header := binary.LittleEndian.AppendUint64(p.sentHeader[:0], uint64(len(message)))
	for len(header)+len(message) > 0 {
		j.await(policy.Sending, func() bool { return p.out == shared.NoFile || j.hasCredit(p) })
		if p.out == shared.NoFile {
			return gone(to)
		}
		sent := j.sendPart(p, header, message)
		ofHeader := min(sent, len(header))
		header, message = header[ofHeader:], message[sent-ofHeader:]
	}
	return nil
}

// Receive waits for the next message from a rank.
func (j *Job) Receive(from int) ([]byte, error) { return j.ReceiveInto(nil, from) }

// ReceiveInto is Receive, but may put the message in buffer's memory to save an allocation.
func (j *Job) ReceiveInto(buffer []byte, from int) ([]byte, error) {
	if err := j.enter(from); err != nil {
		return nil, err
	}
	defer j.leave()
	p := j.peers[from]
	if from == j.rank && !p.hasMessage() {
		return nil, errors.New("transport: this rank has sent itself nothing to receive")
	}
	if !p.hasMessage() {
		p.spare = buffer
		j.takeIn(p)
		j.await(policy.Receiving, func() bool { return p.hasMessage() || p.isSpent() })
		p.spare = nil
	}
	if !p.hasMessage() {
		return nil, gone(from)
	}
	return j.nextMessage(p), nil
}

// ReceiveAny waits for the next message from any rank. It fails once all the others are gone.
func (j *Job) ReceiveAny() (from int, message []byte, err error) {
	if err := j.enter(j.rank); err != nil {
		return 0, nil, err
	}
	defer j.leave()
	j.await(policy.Receiving, func() bool {
		return slices.ContainsFunc(j.peers, (*peer).hasMessage) || !slices.ContainsFunc(j.peers, func(p *peer) bool { return !p.isSpent() })
	})
	for step := range j.peers {
		if from := (j.nextSender + step) % len(j.peers); j.peers[from].hasMessage() {
			j.nextSender = from + 1
			return from, j.nextMessage(j.peers[from]), nil
		}
	}
	return 0, nil, fmt.Errorf("transport: every other rank %w", ErrPeerGone)
}

// Close waits until the ranks on other nodes have taken in what was sent to them, or are gone, and leaves the job.
// Without it, the last messages to those ranks may be lost.
func (j *Job) Close() error {
	if err := j.enter(j.rank); err != nil {
		return err
	}
	defer j.inCall.Store(false)
	j.closed = true
	j.self.InCall.Store(false)
	for _, p := range j.peers {
		// Hearing no more comes first, or two ranks that close would wait for each other.
		hangUp(&p.in)
		if p.inFlight {
			_ = unix.Shutdown(p.out, unix.SHUT_WR)
		}
	}
	for slices.ContainsFunc(j.peers, func(p *peer) bool { return p.inFlight && p.out != shared.NoFile }) {
		j.poll(untilEvent)
	}
	j.release()
	return nil
}

func (j *Job) release() {
	for _, p := range j.peers {
		hangUp(&p.in)
		hangUp(&p.out)
	}
	if j.memory != nil {
		j.memory.Unmap()
	}
	j.probe.Close()
}

func (j *Job) enter(rank int) error {
	switch {
	case rank < 0 || rank >= len(j.peers):
		return fmt.Errorf("transport: there is no rank %d: the job has ranks 0 to %d", rank, len(j.peers)-1)
	case !j.inCall.CompareAndSwap(false, true):
		return ErrConcurrent
	case j.closed:
		j.inCall.Store(false)
		return ErrClosed
	}
	j.self.InCall.Store(true)
	return nil
}

func (j *Job) leave() {
	j.self.InCall.Store(false)
	j.inCall.Store(false)
}

func gone(rank int) error { return fmt.Errorf("transport: rank %d %w", rank, ErrPeerGone) }
