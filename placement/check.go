package placement

import (
	"fmt"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// RequestError says what is wrong with a request, whatever the cluster's state.
type RequestError struct {
	// Field is the REST field's name, such as "ranks_per_node".
	Field   string
	Problem string
}

func (e *RequestError) Error() string { return e.Field + ": " + e.Problem }

func invalid(field, format string, args ...any) error {
	return &RequestError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

// Check returns a *RequestError if the request is malformed on any network.
func (r Request) Check() error {
	for _, number := range []struct {
		field string
		value int64
	}{
		{"cpus_per_rank", int64(r.PerRank.CPUs)},
		{"memory_per_rank", int64(r.PerRank.Memory)},
		{"gpus_per_rank", int64(r.PerRank.GPUs)},
		{"ranks_per_node", int64(r.RanksPerNode)},
	} {
		if number.value < 0 {
			return invalid(number.field, "must not be negative, but is %d", number.value)
		}
	}
	switch {
	case r.Objective != "" && r.Objective != Time && r.Objective != Total:
		return invalid("objective", "%.40q is neither %s nor %s", r.Objective, Time, Total)
	case r.OneSwitch != "" && r.OneSwitch != Require && r.OneSwitch != Prefer:
		return invalid("one_switch", "%.40q is neither %s nor %s", r.OneSwitch, Require, Prefer)
	case r.Budget != nil && r.Budget.Limit < 0:
		return invalid("budget", "must not be negative, but is %v", r.Budget.Limit)
	case r.Budget != nil && r.Budget.Limit > 0 && r.Budget.Elapsed == nil:
		return invalid("budget", "needs a clock")
	}
	if _, err := parseSelectors(r.Selectors); err != nil {
		return err
	}
	return checkTraffic(r.Traffic)
}

func checkTraffic(matrix *traffic.Matrix) error {
	if matrix == nil {
		return invalid("traffic", "is required")
	}
	if err := matrix.Check(); err != nil {
		field, problem, _ := strings.Cut(err.Error(), ": ")
		return &RequestError{Field: field, Problem: problem}
	}
	return nil
}

// nodeSet marks the named nodes, by number. It is nil when there are no names.
func nodeSet(network *cluster.Network, field string, names []string) ([]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	set := make([]bool, len(network.Nodes()))
	for _, name := range names {
		node, known := network.Node(name)
		if !known {
			return nil, invalid(field, "there is no node %.*q", cluster.MaxNameLength, name)
		}
		set[node] = true
	}
	return set, nil
}
