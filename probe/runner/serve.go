//go:build linux

package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/probe/runner/shim"
)

const (
	// mostUnread is how much input may wait for rank 0.
	mostUnread  = 16 << 20
	streamPause = 100 * time.Millisecond
	// longestSilence keeps the server's idea of this node's clock fresh.
	longestSilence = time.Minute
)

// Streams is the way to one server for jobs' output and input, as protocol.Streams is.
type Streams interface {
	SendOutput(ctx context.Context, launch string, offset int64, frames []byte) (next int64, err error)
	FetchInput(ctx context.Context, launch string, offset int64) (protocol.Input, error)
}

// Serve sends a report at once and after each change, and carries the jobs' streams, until ctx ends or send fails.
func (r *Runner) Serve(ctx context.Context, send func(protocol.Report) error, streams Streams) {
	r.serving.Lock()
	defer r.serving.Unlock()
	ctx, hangUp := context.WithCancel(ctx)
	var carriers sync.WaitGroup
	defer carriers.Wait()
	defer hangUp()
	for carried := map[*launch]bool{}; ctx.Err() == nil; {
		report, known := r.report()
		if send(report) != nil {
			return
		}
		maps.DeleteFunc(carried, func(l *launch, _ bool) bool { return l.disowned.happened() && l.delivered.happened() })
		for _, l := range known {
			if !carried[l] {
				carried[l] = true
				carriers.Go(func() { l.sendOutput(ctx, streams) })
				carriers.Go(func() { l.fetchInput(ctx, streams) })
			}
		}
		select {
		case <-r.changed:
		case <-time.After(longestSilence):
		case <-ctx.Done():
		}
	}
}

// report also returns the launches that have a status and may have streams.
func (r *Runner) report() (report protocol.Report, known []*launch) {
	report.Trouble = r.switcher.Trouble()
	r.mu.Lock()
	defer r.mu.Unlock()
	observers := 0
	for _, id := range slices.Sorted(maps.Keys(r.launches)) {
		l := r.launches[id]
		if l.heard.happened() && !l.delivered.happened() {
			known = append(known, l)
		}
		if l.heard.happened() && (l.status.Phase != protocol.Ended || !l.disowned.happened()) {
			if report.Launches = append(report.Launches, l.status); l.status.Traffic != nil {
				observers++
			}
		}
	}
	for i, status := range report.Launches {
		if status.Traffic != nil {
			report.Launches[i].Traffic = new(status.Traffic.Heaviest(shim.MostObserved / observers))
		}
	}
	report.Clock = r.Clock.Now()
	return report, known
}

func (l *launch) currentStatus() protocol.Status {
	l.runner.mu.Lock()
	defer l.runner.mu.Unlock()
	return l.status
}

// sendOutput offers the spool from its start, since the server answers with what it already has.
func (l *launch) sendOutput(ctx context.Context, streams Streams) {
	offset, _ := l.folder.Output().Bounds()
	for ctx.Err() == nil {
		if status := l.currentStatus(); status.Phase == protocol.Ended && offset >= status.Output {
			l.delivered.announce()
			return
		}
		chunk, err := l.folder.Output().Take(offset, protocol.MaxChunk)
		_, whole, _ := protocol.SplitFrames(chunk)
		if err == nil && whole == 0 {
			select {
			case <-l.moreOutput:
			case <-ctx.Done():
			}
			continue
		}
		next := offset
		if err == nil {
			next, err = streams.SendOutput(ctx, l.id, offset, chunk[:whole])
		}
		first, _ := l.folder.Output().Bounds()
		switch {
		case errors.Is(err, protocol.ErrUnwanted):
			offset += int64(whole)
		case err != nil || next == offset || next < first:
			wait.For(ctx, streamPause)
		default:
			offset = next // After a crash of the machine, that may be more than the spool has.
		}
	}
}

func (l *launch) fetchInput(ctx context.Context, streams Streams) {
	if !l.record.Spec.Stdin || l.record.Ranks[0].Number != 0 {
		return
	}
	writer := l.folder.Input().Writer()
	defer writer.Close()
	for ctx.Err() == nil && l.currentStatus().Phase != protocol.Ended {
		if writer.Holds(mostUnread) {
			wait.For(ctx, streamPause)
			continue
		}
		input, err := streams.FetchInput(ctx, l.id, writer.End())
		if errors.Is(err, protocol.ErrUnwanted) {
			input.End, err = true, nil
		}
		if err == nil && len(input.Data) > 0 {
			err = writer.Append(input.Data)
		}
		if err == nil && input.End {
			err = l.folder.EndInput()
		}
		if l.wished.Send(); err != nil {
			wait.For(ctx, streamPause)
		} else if input.End {
			return
		}
	}
}
