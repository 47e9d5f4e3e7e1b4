package jobs

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	// Of a job's output, so much of its start and of its end is kept.
	keptHead, keptTail = 4 << 20, 12 << 20
	// readAtOnce bounds a reader's memory.
	readAtOnce = 1 << 20
	// lastWords is how long the nodes of an ended job may go without sending the output that they still owe.
	lastWords = 30 * time.Second
)

// shareOf returns the job of a launch, and the index of a node's share in it.
func (s *Service) shareOf(ctx context.Context, launch, nodeID string) (row *store.Job, index int, err error) {
	row, _, err = s.find(ctx, strconv.FormatInt(jobOf(launch), 10), func(string) bool { return true })
	if err != nil {
		return nil, 0, err
	}
	if row.Launch != nil && row.Launch.ID == launch {
		if index = slices.IndexFunc(row.Launch.Shares, func(share store.Share) bool { return share.NodeID == nodeID }); index >= 0 {
			return row, index, nil
		}
	}
	return nil, 0, client.NewProblem(http.StatusNotFound, "this node has no such launch")
}

func isAttached(row *store.Job) bool { return row.Request.Detach != nil && !*row.Request.Detach }

// TakeOutput stores the frames that start at offset in a node's output, and returns how much of that the server has.
func (s *Service) TakeOutput(ctx context.Context, nodeID, launch string, offset int64, frames []byte) (int64, error) {
	row, index, err := s.shareOf(ctx, launch, nodeID)
	if err != nil {
		return 0, err
	}
	if _, used, err := protocol.SplitFrames(frames); err != nil || used != len(frames) {
		return 0, client.NewProblem(http.StatusBadRequest, "the body must be whole frames")
	}
	stream := store.Stream{Job: row.ID}
	t, done := s.taps.open(stream, isAttached(row))
	defer done()
	t.appending.Lock()
	defer t.appending.Unlock()
	source, end, err := s.Store.Progress(ctx, stream, index)
	if err != nil || offset < source.Sent || !t.awaitRoom(ctx, end) {
		return max(offset, source.Sent), store.Unavailable(err)
	}
	read, _ := t.position()
	source.Sent = offset + int64(len(frames))
	defer t.update(func() {})
	return source.Sent, store.Unavailable(s.Store.Append(ctx, stream, source, store.Chunk{Position: end, Data: frames}, keptHead, min(read, end)-keptTail))
}

// Reading says how to read a job's output.
type Reading struct {
	From int64
	// Follow goes on until the job has ended. With Attach, the job waits for the reader rather than drop anything.
	Follow, Attach bool
}

// Output returns a function that passes a job's output to emit, some lines at a time, or the reason that it may not be read.
func (s *Service) Output(ctx context.Context, caller client.Caller, id string, reading Reading) (func(emit func([]client.Output) error) error, error) {
	row, _, err := s.find(ctx, id, caller.MayChange)
	return func(emit func([]client.Output) error) error {
		r := &reader{Service: s, Reading: reading, caller: caller, id: id, emit: emit, stream: store.Stream{Job: row.ID}, heardAt: time.Now()}
		var done func()
		r.tap, done = s.taps.open(r.stream, isAttached(row))
		defer done()
		if r.Attach {
			defer r.tap.attach()()
		}
		return r.run(ctx)
	}, err
}

type reader struct {
	*Service
	Reading
	caller client.Caller
	id     string
	stream store.Stream
	tap    *tap
	emit   func([]client.Output) error
	// told is the job as the reader last heard of it, and heardAt when it last got anything.
	told    client.Job
	heardAt time.Time
}

func (r *reader) run(ctx context.Context) error {
	for ctx.Err() == nil {
		if r.Attach {
			r.tap.readUpTo(r.From)
		}
		_, moved := r.tap.position()
		row, changed, err := r.find(ctx, r.id, r.caller.MayChange)
		if err != nil {
			return err
		}
		// What is owed is read before the chunks, so that none can slip in between.
		owed, err := r.owed(ctx, row)
		if err != nil {
			return err
		}
		if sent, err := r.sendChunks(ctx, row); err != nil {
			return err
		} else if sent {
			continue
		}
		if done, err := r.sendJob(row, owed); done || err != nil {
			return err
		}
		wait := lastWords
		if row.Answer.State != client.Running {
			wait = tick // Why a job waits changes without a signal.
		}
		select {
		case <-ctx.Done():
		case <-moved:
		case <-changed:
		case <-time.After(wait):
		}
	}
	return ctx.Err()
}

// sendJob tells a follower that has had all the output so far what has become of the job.
func (r *reader) sendJob(row *store.Job, owed int64) (done bool, err error) {
	answer := r.show(row, r.caller)
	switch final := answer.State.IsFinal(); {
	case !r.Follow:
		return true, nil
	case final && (owed == 0 || min(time.Since(r.heardAt), time.Since(answer.EndedAt)) > lastWords):
		return true, r.emit([]client.Output{{Dropped: owed, Job: &answer}})
	case !final && (answer.State != r.told.State || answer.Reason != r.told.Reason):
		r.told = answer
		return false, r.emit([]client.Output{{Job: &answer}})
	}
	return false, nil
}

// owed is the output that an ended job's nodes have yet to send.
func (r *reader) owed(ctx context.Context, row *store.Job) (owed int64, err error) {
	if row.Launch == nil || !slices.ContainsFunc(row.Launch.Shares, func(share store.Share) bool { return share.Output > 0 }) {
		return 0, nil
	}
	sources, err := r.Store.Sources(ctx, row.ID)
	sent := map[int]int64{}
	for _, source := range sources {
		sent[source.Source] = source.Sent
	}
	for index, share := range row.Launch.Shares {
		owed += max(share.Output-sent[index], 0)
	}
	return owed, err
}

func (r *reader) sendChunks(ctx context.Context, row *store.Job) (sent bool, err error) {
	if row.Launch == nil {
		return false, nil
	}
	chunks, err := r.Store.Chunks(ctx, r.stream, r.From, readAtOnce)
	if len(chunks) == 0 {
		return false, err
	}
	var lines []client.Output
	for _, chunk := range chunks {
		if chunk.Position > r.From {
			lines = append(lines, client.Output{Dropped: chunk.Position - r.From})
		}
		frames, _, _ := protocol.SplitFrames(chunk.Data) // They were checked when they came.
		for _, frame := range frames {
			lines = append(lines, client.Output{Rank: frame.Rank, Stderr: frame.Stderr, Data: frame.Data})
		}
		r.From = chunk.Position + int64(len(chunk.Data))
		lines[len(lines)-1].Position = r.From
	}
	r.heardAt = time.Now()
	return true, r.emit(lines)
}
