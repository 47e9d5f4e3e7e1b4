package api

import (
	"errors"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/huddle-sched/huddle/client"
)

func FuzzBody(f *testing.F) {
	f.Add([]byte(`{"ranks": 1e1, "command": ["a"], "env": ["A=b"], "traffic": [{"src": 0, "dst": 1.0, "bytes": 5}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := decodeJSON[sentJob](text)
		var plain sentJob
		if json.Unmarshal(text, &plain, json.RejectUnknownMembers(true)) == nil && (err != nil || !cmp.Equal(got, plain)) {
			t.Errorf("got %+v and %v, want %+v", got, err, plain)
		}
		if problem, ok := errors.AsType[*client.Problem](bodyProblem(err)); err != nil && (!ok || !problem.IsBadInput()) {
			t.Errorf("%v is answered with %v", err, problem)
		}
	})
}
