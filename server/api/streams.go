package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/jobs"
)

type logsInput struct {
	ID     string `path:"id"`
	Format string `query:"format" enum:"text,json" default:"text" doc:"json gives one object a line."`
	Label  bool   `query:"label" doc:"Start each line of text with its rank."`
	Follow bool   `query:"follow" doc:"Go on until the job has ended."`
	Attach bool   `query:"attach" doc:"Make the job wait for this reader, rather than drop output over the cap."`
	From   int64  `query:"from" minimum:"0" doc:"The position of an earlier line."`
}

type inputInput struct {
	body[struct{}]
	ID     string `path:"id"`
	Offset int64  `query:"offset" minimum:"0" doc:"Where in the input this piece starts."`
	End    bool   `query:"end" doc:"Nothing follows."`
}

func (r *routes) addJobStreams() {
	logs := forRole(client.Submit, operation(http.MethodGet, "/v1/jobs/{id}/logs", "get-job-logs", "Read a job's output"))
	logs.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{
		"text/plain": {}, "application/x-ndjson": {Schema: r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[client.Output](), true, "")}}}}
	huma.Register(r.api, secured(streaming(logs)), r.logs)

	// The input is part of its job, so its pieces stay out of the audit trail.
	huma.Register(r.api, secured(streaming(forRole(client.Submit, operation(http.MethodPost, "/v1/jobs/{id}/input", "send-job-input",
		"Send up to 1 MiB of a job's standard input, as the body. If the answer's offset has not moved, send it again")))),
		func(ctx context.Context, in *inputInput) (*answer[client.InputTaken], error) {
			data, err := readChunk(in.reader)
			var taken client.InputTaken
			if err == nil {
				taken.Offset, err = r.Jobs.TakeInput(ctx, callerOf(ctx), in.ID, in.Offset, data, in.End)
			}
			return &answer[client.InputTaken]{taken}, r.explain(ctx, err)
		})
}

func readChunk(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), protocol.MaxChunk))
	return data, bodyProblem(err)
}

func (r *routes) logs(ctx context.Context, in *logsInput) (*huma.StreamResponse, error) {
	read, err := r.Jobs.Output(ctx, callerOf(ctx), in.ID, jobs.Reading{From: in.From, Follow: in.Follow, Attach: in.Attach})
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		_, w := humachi.Unwrap(response)
		buffered := bufio.NewWriter(w)
		contentType, write := "text/plain; charset=utf-8", (&client.Printer{Stdout: buffered, Stderr: buffered, Label: in.Label}).Print
		if in.Format == "json" {
			contentType, write = "application/x-ndjson", func(line client.Output) error { return json.NewEncoder(buffered).Encode(line) }
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := read(func(lines []client.Output) error {
			for _, line := range lines {
				_ = write(line) // The buffer keeps the error for Flush.
			}
			return errors.Join(buffered.Flush(), http.NewResponseController(w).Flush())
		})
		if err != nil {
			panic(http.ErrAbortHandler) // A clean end would pass for the end of the output.
		}
	}}, nil
}

// streamCall answers a node's call about a launch.
func (r *routes) streamCall(w http.ResponseWriter, request *http.Request, handle func(nodeID, launch string, offset int64) (any, error)) {
	node, known := r.nodeOf(w, request)
	if !known {
		return
	}
	offset, _ := strconv.ParseUint(request.URL.Query().Get("offset"), 10, 62)
	result, err := handle(protocol.NodeID(node.Key), request.URL.Query().Get("launch"), int64(offset))
	if problem, failed := errors.AsType[*client.Problem](r.explain(request.Context(), err)); failed {
		writeProblem(w, problem)
		return
	}
	_ = json.NewEncoder(w).Encode(result)
}

func (r *routes) takeOutput(w http.ResponseWriter, request *http.Request) {
	r.streamCall(w, request, func(nodeID, launch string, offset int64) (any, error) {
		frames, err := readChunk(request.Body)
		if err == nil {
			offset, err = r.Jobs.TakeOutput(request.Context(), nodeID, launch, offset, frames)
		}
		return protocol.Stored{Offset: offset}, err
	})
}

func (r *routes) giveInput(w http.ResponseWriter, request *http.Request) {
	r.streamCall(w, request, func(nodeID, launch string, offset int64) (any, error) {
		return r.Jobs.GiveInput(request.Context(), nodeID, launch, offset)
	})
}
