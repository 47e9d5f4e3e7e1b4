package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/huddle-sched/huddle/client"
)

// newProblem gives the library's own errors, such as a bad query, the same form as ours.
func newProblem(status int, message string, causes ...error) huma.StatusError {
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			_, field, _ := strings.Cut(detail.Location, ".")
			return client.Invalid(field, errors.New(detail.Message))
		}
	}
	return client.NewProblem(status, "%s", message)
}

func writeProblem(w http.ResponseWriter, problem *client.Problem) {
	if problem.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", problem.ContentType(""))
	w.WriteHeader(problem.Status)
	_ = json.MarshalWrite(w, problem, jsontext.AllowInvalidUTF8(true))
}

// explain passes on a problem, and logs any other error, whose text is not for callers.
func (r *routes) explain(ctx context.Context, err error) error {
	if _, isProblem := errors.AsType[*client.Problem](err); err == nil || isProblem {
		return withRetryAfter(err)
	}
	if ctx.Err() != nil {
		return client.NewProblem(http.StatusServiceUnavailable, "the request was cut short")
	}
	r.Log.Error("a request failed", "cause", err)
	return client.NewProblem(http.StatusInternalServerError, "the server failed; its log has the cause")
}

// refusedBody returns the limit that reading a body ran into, if any.
func refusedBody(err error) error {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return problem
	}
	if exceeded, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return client.NewProblem(http.StatusRequestEntityTooLarge, "a request has at most %d MiB", exceeded.Limit>>20)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return client.NewProblem(http.StatusRequestTimeout, "a request's body must arrive within %v", bodyPatience)
	}
	return nil
}

// bodyProblem names the field or the place at which a body could not be read.
func bodyProblem(err error) error {
	if refusal := refusedBody(err); err == nil || refusal != nil {
		return refusal
	}
	mismatch, isJSON := errors.AsType[*json.SemanticError](err)
	switch {
	case !isJSON:
		return client.NewProblem(http.StatusBadRequest, "the body is not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	case mismatch.JSONPointer == "":
		return client.NewProblem(http.StatusBadRequest, "the body must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return client.Invalid(fieldAt(mismatch.JSONPointer), errors.New("there is no such field"))
	}
	return client.Invalid(fieldAt(mismatch.JSONPointer), fmt.Errorf("must be %s", inPlainWords(mismatch.GoType)))
}

var listIndex = regexp.MustCompile(`/(\d+)`)

// fieldAt writes /traffic/3/src as traffic[3].src.
func fieldAt(pointer jsontext.Pointer) string {
	return strings.ReplaceAll(listIndex.ReplaceAllString(fmt.Sprintf("%.200s", pointer[1:]), "[$1]"), "/", ".")
}

func inPlainWords(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return inPlainWords(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number in range"
	}
}
