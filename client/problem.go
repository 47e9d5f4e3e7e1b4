package client

import (
	"fmt"
	"net/http"
	"strings"
)

// Problem is an error from the server, as RFC 9457 describes.
type Problem struct {
	Title   string       `json:"title"`
	Status  int          `json:"status"`
	Detail  string       `json:"detail"`
	Errors  []FieldError `json:"errors,omitempty"`
	Refusal *Refusal     `json:"refusal,omitempty" doc:"Set when a job does not fit."`
}

// FieldError names the part of a request that is wrong.
type FieldError struct {
	Pointer string `json:"pointer"`
	Detail  string `json:"detail"`
}

// toPointer turns traffic[3].src into traffic/3/src.
var toPointer = strings.NewReplacer("[", "/", "]", "", ".", "/")

// NewProblem returns a Problem with the status's usual title.
func NewProblem(status int, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns the Problem for one wrong field of a request.
func Invalid(field string, cause error) *Problem {
	problem := NewProblem(http.StatusUnprocessableEntity, "%s: %v", field, cause)
	problem.Errors = []FieldError{{Pointer: "#/" + toPointer.Replace(field), Detail: cause.Error()}}
	return problem
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type that a Problem is sent as.
func (p *Problem) ContentType(string) string { return "application/problem+json" }

// IsBadInput reports whether the request itself was at fault.
func (p *Problem) IsBadInput() bool {
	return p.Status == http.StatusBadRequest || p.Status == http.StatusUnprocessableEntity || p.Status == http.StatusRequestEntityTooLarge
}
