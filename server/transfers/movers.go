package transfers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	reportEvery    = 250 * time.Millisecond
	reportPatience = 5 * time.Second
	dropPatience   = 5 * time.Second
	// maxEarlyStreams is the most that a node has for their connections to be opened before their turns.
	maxEarlyStreams = 32
)

var errForgotten = errors.New("its probe has restarted")

// call hands a mover a task of a move, and ends the move if the mover reports a failure.
func (s *Service) call(ctx context.Context, m *move, node string, task protocol.TransferTask) (protocol.TransferResult, error) {
	task.Request = m.id
	result, err := s.state.Call(ctx, node, protocol.Task{Transfer: &task})
	switch {
	case err != nil:
		err = fmt.Errorf("waiting for %s: %w", node, err)
	case result.Transfer == nil:
		err = fmt.Errorf("%s cannot move files", node)
		m.cancel(err)
	case result.Transfer.Failure != "":
		err = fmt.Errorf("%s: %s", node, result.Transfer.Failure)
		m.cancel(err)
	case result.Transfer.Unknown:
		err = fmt.Errorf("waiting for %s: %w", node, errForgotten)
	default:
		return *result.Transfer, nil
	}
	return protocol.TransferResult{}, err
}

// prepare tells the senders what to offer, and then the receivers what to expect. Movers that already know carry on.
func (s *Service) prepare(ctx context.Context, m *move) error {
	peers, connectEarly := map[string]protocol.Peer{}, true
	for name, node := range m.nodes {
		peer, _, err := s.state.Probe(name)
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", name, err)
		}
		peers[name], connectEarly = peer, connectEarly && max(len(node.sends), len(node.receives)) <= maxEarlyStreams
	}
	expected := make([]protocol.ExpectedStream, len(m.streams))
	err := m.onEachNode(func(name string, node *node) error { return s.offer(ctx, m, name, node.sends, peers, expected) })
	if err != nil {
		return err
	}
	s.noteSizes(m, expected)
	return m.onEachNode(func(name string, node *node) error {
		expect := protocol.Expect{Submitter: m.Submitter, Overwrite: m.Request.Overwrite, Connect: connectEarly}
		for _, stream := range node.receives {
			expect.Streams = append(expect.Streams, expected[stream.number])
		}
		_, err := s.call(ctx, m, name, protocol.TransferTask{Expect: &expect})
		return err
	})
}

// offer fills in what the receivers of one node's streams are to expect.
func (s *Service) offer(ctx context.Context, m *move, name string, streams []*stream, peers map[string]protocol.Peer, expected []protocol.ExpectedStream) error {
	offer := protocol.Offer{Submitter: m.Submitter}
	for _, stream := range streams {
		offered := protocol.OfferedStream{Stream: stream.number, To: peers[stream.dst].ID}
		for _, file := range stream.files {
			offered.Paths = append(offered.Paths, file.Path)
		}
		offer.Streams = append(offer.Streams, offered)
	}
	result, err := s.call(ctx, m, name, protocol.TransferTask{Offer: &offer})
	if err != nil {
		return err
	}
	if !slices.EqualFunc(result.Files, streams, func(files []protocol.File, stream *stream) bool { return len(files) == len(stream.files) }) {
		return fmt.Errorf("%s described other files than it was asked for", name)
	}
	for i, stream := range streams {
		for j, file := range stream.files {
			result.Files[i][j].Path = file.DstPath
		}
		expected[stream.number] = protocol.ExpectedStream{Stream: stream.number, From: peers[name], Files: result.Files[i]}
	}
	return nil
}

func (s *Service) noteSizes(m *move, expected []protocol.ExpectedStream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := *m.answer.Progress
	progress.Bytes = 0
	for i, stream := range m.streams {
		stream.bytes = 0
		for _, file := range expected[i].Files {
			stream.bytes += file.Size
		}
		progress.Bytes += stream.bytes
	}
	m.answer.Progress = &progress
}

func (m *move) onEachNode(do func(name string, node *node) error) error {
	var calls errgroup.Group
	for name, node := range m.nodes {
		calls.Go(func() error { return do(name, node) })
	}
	return calls.Wait()
}

// follow gathers reports until the move ends, or a mover must be prepared again.
func (s *Service) follow(ctx context.Context, m *move) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_ = m.onEachNode(func(name string, _ *node) error {
		for {
			asking, cancel := context.WithTimeout(ctx, reportPatience)
			result, err := s.call(asking, m, name, protocol.TransferTask{Report: reportEvery})
			if cancel(); ctx.Err() != nil || errors.Is(err, errForgotten) {
				stop()
				return nil
			}
			trouble := err
			if result.Trouble != "" {
				trouble = fmt.Errorf("%s: %s", name, result.Trouble)
			}
			s.noteTrouble(m, name, trouble)
			if s.noteProgress(m, result.Progress); err != nil {
				wait.For(ctx, retryPause)
			}
		}
	})
}

// drop leaves a mover that it cannot reach to give the request up by itself.
func (s *Service) drop(m *move, discard bool) {
	ctx, cancel := context.WithTimeout(s.ctx, dropPatience)
	defer cancel()
	_ = m.onEachNode(func(name string, _ *node) error {
		_, err := s.call(ctx, m, name, protocol.TransferTask{Drop: true, Discard: discard})
		return err
	})
}
