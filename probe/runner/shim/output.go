//go:build linux

package shim

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/spool"
)

const (
	// mostUnsent is how much output may wait for the server. Beyond it the ranks wait in their writes.
	mostUnsent = 1 << 30
	// linePatience is how long an unfinished line, such as a prompt, is held back.
	linePatience = 100 * time.Millisecond
	// drainPatience ends the wait for a pipe that a process outside the job has got hold of.
	drainPatience = 10 * time.Second
	retryPause    = 50 * time.Millisecond
)

// output carries what the ranks write to the spool, or to their files.
type output struct {
	// files, if the job names any, has one for each rank and for the launcher.
	files map[int32]*os.File
	more  Nudge
	// room is how much the spool may hold.
	room int64
	// failed takes the first error in writing.
	failed chan error

	pipes []pipe
	pumps sync.WaitGroup
	// ended lifts the bound on the spool, for the little that the pipes still hold.
	ended atomic.Bool

	mu      sync.Mutex
	spool   *spool.Writer
	encoded []byte
}

type pipe struct{ read, write *os.File }

// openFiles empties the job's output files. All nodes do that before any rank starts, so they may share one.
func openFiles(job Job, dir string) (map[int32]*os.File, error) {
	if job.Spec.OutputFile == "" {
		return nil, nil
	}
	files := map[int32]*os.File{}
	for _, rank := range job.Ranks {
		name := strings.NewReplacer("%%", "%", "%j", job.Spec.Job, "%r", strconv.Itoa(int(rank.Number)), "%n", job.Spec.Hosts[job.Spec.Self].Name).Replace(job.Spec.OutputFile)
		file, err := openNoPipe(within(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND)
		if err != nil {
			return nil, fmt.Errorf("the output file %s cannot be written: %w", name, cause(err))
		}
		files[rank.Number] = file
	}
	files[protocol.NoRank] = files[job.Ranks[0].Number]
	return files, nil
}

// collect reads a pipe until finish, which closes both ends.
func (o *output) collect(p pipe, rank int32, stderr bool) {
	o.pipes = append(o.pipes, p)
	o.pumps.Go(func() {
		o.pump(p.read, func(data []byte) {
			if err := o.write(protocol.Frame{Rank: rank, Stderr: stderr, Data: data}); err != nil {
				select {
				case o.failed <- fmt.Errorf("the output cannot be written: %w", cause(err)):
				default:
				}
			}
		})
	})
}

// pump passes on whole lines, and an unfinished one when it is too long or too old.
func (o *output) pump(from *os.File, emit func([]byte)) {
	buffer, held := make([]byte, protocol.MaxFrameData), 0
	for {
		size, err := from.Read(buffer[held:])
		wasEmpty := held == 0
		held += size
		ready := bytes.LastIndexByte(buffer[:held], '\n') + 1
		if err != nil || (ready == 0 && held == len(buffer)) {
			ready = held
		}
		if ready > 0 {
			emit(buffer[:ready])
			held = copy(buffer, buffer[ready:held])
		}
		switch {
		case err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
			return
		case held == 0:
			_ = from.SetReadDeadline(time.Time{})
		case wasEmpty || ready > 0:
			_ = from.SetReadDeadline(time.Now().Add(linePatience))
		}
	}
}

func (o *output) write(frame protocol.Frame) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.files != nil {
		_, err := o.files[frame.Rank].Write(frame.Data)
		return err
	}
	o.encoded = frame.Append(o.encoded[:0])
	for ; !o.ended.Load(); time.Sleep(retryPause) {
		// A full disk is waited out like a full spool: sending frees both.
		if !o.spool.Holds(o.room) && o.spool.Append(o.encoded) == nil {
			o.more.Send()
			return nil
		}
	}
	return o.spool.Append(o.encoded)
}

// finish takes what the pipes still hold, once the job has no processes.
func (o *output) finish() error {
	o.ended.Store(true)
	for _, p := range o.pipes {
		p.write.Close()
		defer time.AfterFunc(drainPatience, func() { p.read.Close() }).Stop()
	}
	o.pumps.Wait()
	select {
	case err := <-o.failed:
		return err
	default:
		return nil
	}
}
