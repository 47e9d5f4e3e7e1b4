package transfers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/store"
)

// troublePatience is how long a request may be in trouble, and get nowhere, before it fails.
const troublePatience = 10 * time.Minute

// The ends of a move, other than a failure.
var (
	errCancelled = errors.New("cancelled")
	errFinished  = errors.New("finished")
)

// move is a request that moves files and has not ended.
type move struct {
	store.TransferWork
	id      string
	streams []*stream
	nodes   map[string]*node
	// cancel ends it, for the first cause given.
	cancel context.CancelCauseFunc
	ended  chan struct{}

	answer client.Transfer
	// inRounds says that every node has been prepared, once at least.
	inRounds bool
	// troubles are by node. The key is empty for the preparation's.
	troubles   map[string]string
	advancedAt time.Time
}

// stream is the files of one pair of nodes.
type stream struct {
	number   int
	src, dst string
	files    []client.TransferFile
	bytes    int64
	arrived  protocol.StreamProgress
}

type node struct{ sends, receives []*stream }

func (s *Service) start(answer client.Transfer, work store.TransferWork) {
	m := &move{TransferWork: work, id: answer.ID, answer: answer, nodes: map[string]*node{}, troubles: map[string]string{}, ended: make(chan struct{})}
	byPair := map[[2]string]*stream{}
	for _, file := range work.Request.Files {
		pair := [2]string{file.Src, file.Dst}
		if byPair[pair] == nil {
			byPair[pair] = m.addStream(file.Src, file.Dst)
		}
		byPair[pair].files = append(byPair[pair].files, file)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		var ctx context.Context
		ctx, m.cancel = context.WithCancelCause(s.ctx)
		s.moves[m.id] = m
		s.workers.Go(func() { s.carryOut(ctx, m) })
	}
}

func (m *move) addStream(src, dst string) *stream {
	added := &stream{number: len(m.streams), src: src, dst: dst}
	for _, name := range []string{src, dst} {
		if m.nodes[name] == nil {
			m.nodes[name] = &node{}
		}
	}
	m.streams = append(m.streams, added)
	m.nodes[src].sends = append(m.nodes[src].sends, added)
	m.nodes[dst].receives = append(m.nodes[dst].receives, added)
	return added
}

func (s *Service) carryOut(ctx context.Context, m *move) {
	if s.moving.Acquire(ctx, 1) == nil {
		defer s.moving.Release(1)
	}
	for ctx.Err() == nil {
		err := s.prepare(ctx, m)
		if s.noteTrouble(m, "", err); err != nil {
			wait.For(ctx, retryPause)
			continue
		}
		s.joinRounds(m, true)
		s.follow(ctx, m)
	}
	if s.ctx.Err() == nil {
		s.end(m, context.Cause(ctx))
	}
}

// noteTrouble keeps a node's latest trouble, or that it has none.
func (s *Service) noteTrouble(m *move, node string, trouble error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(m.troubles) == 0 {
		m.advancedAt = time.Now()
	}
	if trouble == nil {
		delete(m.troubles, node)
		return
	}
	m.troubles[node] = trouble.Error()
	s.state.Signal(listName)
	if time.Since(m.advancedAt) > troublePatience {
		m.cancel(fmt.Errorf("nothing has arrived for %v: %w", troublePatience, trouble))
	}
}

// noteProgress ends the move with its last file.
func (s *Service) noteProgress(m *move, reported []protocol.StreamProgress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := *m.answer.Progress
	now := before
	for _, arrived := range reported {
		if arrived.Stream >= 0 && arrived.Stream < len(m.streams) {
			stream := m.streams[arrived.Stream]
			now.BytesDone, now.FilesDone = now.BytesDone+arrived.Bytes-stream.arrived.Bytes, now.FilesDone+arrived.Files-stream.arrived.Files
			stream.arrived = arrived
		}
	}
	if now != before {
		m.answer.Progress, m.advancedAt = &now, time.Now()
		s.state.Signal(listName)
	}
	if now.FilesDone == now.Files {
		m.cancel(errFinished)
	}
}

func (m *move) current() client.Transfer {
	answer := m.answer
	if len(m.troubles) > 0 && !answer.State.IsFinal() {
		answer.Reason = m.troubles[slices.Min(slices.Collect(maps.Keys(m.troubles)))]
	}
	return answer
}

// end shows a request as ended only once its movers have stopped, and that is stored.
func (s *Service) end(m *move, cause error) {
	s.joinRounds(m, false)
	last := s.answer(m, true)
	last.State, last.Reason, last.EndedAt = client.Succeeded, "", time.Now().UTC()
	switch {
	case errors.Is(cause, errFinished):
		defer s.drop(m, false)
	case errors.Is(cause, errCancelled):
		last.State = client.Cancelled
		s.drop(m, true)
	default:
		last.State, last.Reason = client.Failed, cause.Error()
		s.drop(m, false)
	}
	if s.persist(store.EndTransfer(last), store.TrimTransfers(m.id)) {
		s.mu.Lock()
		defer s.mu.Unlock()
		m.answer = last
		delete(s.moves, m.id)
		close(m.ended)
		s.state.Signal(listName)
	}
}
