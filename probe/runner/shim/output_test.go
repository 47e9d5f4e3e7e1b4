//go:build linux

package shim

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/runner/spool"
)

func TestAFullSpoolHoldsUpTheRankAndLosesNothing(t *testing.T) {
	const room = 6 << 20
	spooled := spool.Spool(t.TempDir())
	o := &output{spool: spooled.Writer(), room: room, more: NewNudge()}
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	o.collect(pipe{read, write}, 3, false)
	// Some lines are longer than a frame.
	text := bytes.Repeat(append(bytes.Repeat([]byte("a line\n"), 10000), make([]byte, 2*protocol.MaxFrameData)...), 100)
	written := 0
	for _, end := spooled.Bounds(); end < room || !errors.Is(err, os.ErrDeadlineExceeded); _, end = spooled.Bounds() {
		_ = write.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
		var size int
		size, err = write.Write(text[written:])
		if written += size; written > room+1<<20 {
			t.Fatalf("%d bytes were taken with room for %d", written, room)
		}
	}
	finished := make(chan error, 1)
	go func() {
		_ = write.SetWriteDeadline(time.Time{})
		_, err := write.Write(text[written:])
		finished <- errors.Join(err, o.finish())
	}()
	var got []byte
	for offset := int64(0); len(got) < len(text); {
		chunk, takeErr := spooled.Take(offset, protocol.MaxChunk)
		frames, used, err := protocol.SplitFrames(chunk)
		if err := errors.Join(takeErr, err); err != nil {
			t.Fatal(err)
		}
		for _, frame := range frames {
			got = append(got, frame.Data...)
		}
		if offset += int64(used); used == 0 {
			<-time.After(time.Millisecond)
		}
	}
	if err := <-finished; err != nil || !bytes.Equal(got, text) {
		t.Errorf("the output has changed: %v", err)
	}
}
