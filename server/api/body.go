package api

import (
	"bytes"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
)

const maxBodyBytes = 256 << 20

// bodyPatience keeps a caller that sends slowly from holding its connection for ever.
var bodyPatience = 5 * time.Minute

// limitBodyTime is for refused requests too, since net/http reads their bodies before it answers.
func limitBodyTime(w http.ResponseWriter, request *http.Request) {
	if request.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience))
	}
}

// body is a request's JSON, read by decode in one pass. The library's own checking would parse it twice.
type body[T any] struct {
	reader io.Reader
	// length is what the caller has announced, or -1.
	length int64
}

// Resolve is called by the library with the request.
func (b *body[T]) Resolve(ctx huma.Context) []error {
	request, _ := humachi.Unwrap(ctx)
	b.reader, b.length = http.MaxBytesReader(nil, request.Body, maxBodyBytes), request.ContentLength
	return nil
}

// decode takes an empty body for an empty object.
func (b *body[T]) decode() (value T, raw []byte, err error) {
	if b.length > maxBodyBytes {
		return value, nil, bodyProblem(&http.MaxBytesError{Limit: maxBodyBytes})
	}
	if raw, err = io.ReadAll(b.reader); err != nil {
		return value, nil, bodyProblem(err)
	}
	if text := bytes.TrimPrefix(raw, []byte("\ufeff")); len(bytes.TrimSpace(text)) > 0 {
		value, err = decodeJSON[T](text)
	}
	return value, raw, bodyProblem(err)
}

// withBody describes the JSON that an operation takes.
func withBody[T any](r *routes, operation huma.Operation) huma.Operation {
	schema := r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	operation.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	return operation
}
