package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/huddle-sched/huddle/client"
)

// Past these bounds a call gets 429, so that no load takes unbounded memory.
const (
	maxCalls   = 512
	maxStreams = 4096
	// maxBodies is for all the bodies under way together.
	maxBodies = maxBodyBytes * 3 / 2
	// planPatience is how long a call waits for its turn to plan.
	planPatience = 10 * time.Second
)

var errOverloaded = client.NewProblem(http.StatusTooManyRequests, "the server has too much to do: try again")

// load is what the server is busy with.
type load struct {
	calls, streams, bodies atomic.Int64
	// planning has a place for each call that may expand traffic and search at once.
	planning chan struct{}
}

func newLoad() *load { return &load{planning: make(chan struct{}, max(16, 2*runtime.GOMAXPROCS(0)))} }

// streaming marks an operation that lasts as long as its caller likes.
func streaming(operation huma.Operation) huma.Operation {
	operation.Metadata = map[string]any{"streams": true}
	return operation
}

// limit refuses a call that is one too many, and counts the others.
func (r *routes) limit(ctx huma.Context, next func(huma.Context)) {
	operation, began := ctx.Operation(), time.Now()
	if !needsToken(operation.Path) {
		next(ctx)
		return
	}
	request, w := humachi.Unwrap(ctx)
	count, most, streams := &r.load.calls, int64(maxCalls), operation.Metadata["streams"] != nil
	if streams {
		count, most = &r.load.streams, maxStreams
	}
	defer count.Add(-1)
	if count.Add(1) > most {
		writeProblem(w, errOverloaded)
		r.metrics.Answered(operation.OperationID, errOverloaded.Status, 0)
		return
	}
	if request.ContentLength != 0 {
		counted := &countedBody{ReadCloser: request.Body, all: &r.load.bodies}
		defer func() { r.load.bodies.Add(-counted.read) }()
		request.Body = counted
	}
	if next(ctx); !streams {
		r.metrics.Answered(operation.OperationID, ctx.Status(), time.Since(began))
	}
}

type countedBody struct {
	io.ReadCloser
	all  *atomic.Int64
	read int64
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	size, err := b.ReadCloser.Read(buffer)
	if b.read += int64(size); b.all.Add(int64(size)) > maxBodies {
		return size, errOverloaded
	}
	return size, err
}

// awaitPlanning waits for a turn to plan, which lasts until done is called.
func (l *load) awaitPlanning(ctx context.Context) (done func(), err error) {
	select {
	case l.planning <- struct{}{}:
		return func() { <-l.planning }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(planPatience):
		return nil, errOverloaded
	}
}

// withRetryAfter tells a caller that was refused for load when to come back.
func withRetryAfter(err error) error {
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status == http.StatusTooManyRequests {
		return huma.ErrorWithHeaders(problem, http.Header{"Retry-After": {"1"}})
	}
	return err
}
