package jobs

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

// openInput returns the tap of a job's input, whose reader is rank 0's node and is waited for as long as it takes.
func (s *Service) openInput(row *store.Job) (stream store.Stream, t *tap, done func()) {
	stream = store.Stream{Job: row.ID, Input: true}
	t, done = s.taps.open(stream, true)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heldUntil = time.Now().Add(absence)
	return stream, t, done
}

// TakeInput stores what starts at offset in a job's standard input, and returns how much of that the server has.
func (s *Service) TakeInput(ctx context.Context, caller client.Caller, id string, offset int64, data []byte, end bool) (int64, error) {
	row, _, err := s.find(ctx, id, caller.MayChange)
	if err != nil {
		return 0, err
	}
	if !row.Request.Stdin || row.Answer.State.IsFinal() {
		return 0, client.NewProblem(http.StatusConflict, "job %s takes no input: it has ended, or was submitted without stdin", id)
	}
	stream, t, done := s.openInput(row)
	defer done()
	t.appending.Lock()
	defer t.appending.Unlock()
	source, _, err := s.Store.Progress(ctx, stream, store.Submitter)
	switch {
	case err != nil:
		return 0, store.Unavailable(err)
	case offset > source.Sent || offset == source.Sent && source.Ended && len(data) > 0:
		return 0, client.Invalid("offset", fmt.Errorf("the input so far ends at %d, and nothing may follow its end", source.Sent))
	case offset < source.Sent || source.Ended || len(data) > 0 && !t.awaitRoom(ctx, source.Sent):
		return source.Sent, nil
	}
	read, _ := t.position()
	source.Sent, source.Ended = offset+int64(len(data)), end
	defer t.update(func() {})
	return source.Sent, store.Unavailable(s.Store.Append(ctx, stream, source, store.Chunk{Position: offset, Data: data}, 0, read))
}

// GiveInput waits a while for the input after offset, for rank 0's node.
func (s *Service) GiveInput(ctx context.Context, nodeID, launch string, offset int64) (input protocol.Input, err error) {
	row, index, err := s.shareOf(ctx, launch, nodeID)
	if err == nil && (index != 0 || row.Answer.State.IsFinal()) {
		err = client.NewProblem(http.StatusNotFound, "this node has no input to fetch")
	}
	if err != nil {
		return input, err
	}
	stream, t, done := s.openInput(row)
	defer done()
	t.readUpTo(offset)
	for deadline := time.Now().Add(longPoll); ; {
		_, moved := t.position()
		source, _, err := s.Store.Progress(ctx, stream, store.Submitter)
		if err == nil && source.Sent > offset {
			input.Data, err = s.inputFrom(ctx, stream, offset)
		}
		input.End = source.Ended && offset+int64(len(input.Data)) >= source.Sent
		if err != nil || input.End || len(input.Data) > 0 || time.Now().After(deadline) || !wait.ForSignal(ctx, time.Until(deadline), moved) {
			return input, store.Unavailable(err)
		}
	}
}

// inputFrom also looks back, since a node that restarts may ask from the middle of a chunk.
func (s *Service) inputFrom(ctx context.Context, stream store.Stream, offset int64) (data []byte, err error) {
	chunks, err := s.Store.Chunks(ctx, stream, offset-protocol.MaxChunk+1, 2*protocol.MaxChunk)
	for _, chunk := range chunks {
		if skip := offset + int64(len(data)) - chunk.Position; skip >= 0 && skip < int64(len(chunk.Data)) {
			data = append(data, chunk.Data[skip:]...)
		}
	}
	return data[:min(len(data), protocol.MaxChunk)], err
}
