// Package placer translates between the REST API's placement types and the
// planner's, for the server and for the offline command alike.
package placer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// Limits on a request's durations.
const (
	MaxBudget = 10 * time.Minute
	// MaxHoldingBudget is for what takes resources, since the queue and other reservations wait for it.
	MaxHoldingBudget = 10 * time.Second
	MaxReserve       = 366 * 24 * time.Hour
)

// cheapRanks is the size up to which any pattern takes a few megabytes.
const cheapRanks = 4096

// Job is a checked request.
type Job struct {
	Request placement.Request
	// Reserve is zero for a placement that holds nothing.
	Reserve      time.Duration
	budget       *time.Duration
	withBaseline bool
}

// Parse checks a request. read, if set, is traffic that the caller has already read, and
// stands in for the request's own. The error is a *client.Problem that names the field.
func Parse(request client.PlacementRequest, read *traffic.Matrix) (job Job, err error) {
	job.Request = placement.Request{
		PerRank:      placement.Resources{CPUs: cmp.Or(request.CPUsPerRank, 1), GPUs: request.GPUsPerRank},
		RanksPerNode: request.RanksPerNode,
		Contiguous:   request.Contiguous,
		Selectors:    request.Selector,
		Include:      request.Include,
		Exclude:      request.Exclude,
		OneSwitch:    placement.Strength(request.OneSwitch),
		Objective:    cmp.Or(placement.Objective(request.Objective), placement.Time),
		Seed:         request.Seed,
	}
	job.withBaseline = request.WithBaseline
	if request.MemoryPerRank != "" {
		if job.Request.PerRank.Memory, err = cluster.ParseBytes(request.MemoryPerRank); err != nil {
			return job, client.Invalid("memory_per_rank", err)
		}
	}
	if request.Budget != "" {
		most := MaxBudget
		if request.Reserve != "" {
			most = MaxHoldingBudget
		}
		budget, err := ParseDuration("budget", request.Budget, 0, most)
		if err != nil {
			return job, err
		}
		job.budget = &budget
	}
	if job.Reserve, err = ParseReserve(request.Reserve); err != nil {
		return job, err
	}
	if job.Request.Traffic, err = trafficOf(request, read); err != nil {
		return job, err
	}
	return job, ToProblem(job.Request.Check())
}

// RefuseHopeless turns away a large pattern that would not fit the idle cluster, before Parse spends memory on its flows.
func RefuseHopeless(fabric *placement.Fabric, request client.PlacementRequest) error {
	ranks, _ := traffic.PatternRanks(request.Pattern, request.Ranks) // Parse reports any error.
	if ranks <= cheapRanks {
		return nil
	}
	request.Pattern, request.Ranks = "none", ranks
	job, err := Parse(request, nil)
	if err != nil {
		return err
	}
	return ToProblem(placement.Refuse(placement.Pool{Fabric: fabric}, job.Request))
}

// ParseReserve reads how long to hold a reservation. Empty text gives zero.
func ParseReserve(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	return ParseDuration("reserve", text, time.Millisecond, MaxReserve)
}

// ParseDuration reads a request's field that holds a duration.
func ParseDuration(field, text string, least, most time.Duration) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, client.Invalid(field, fmt.Errorf("%.40q is not a duration such as 200ms, 10m or 48h", text))
	}
	if duration < least || duration > most {
		return 0, client.Invalid(field, fmt.Errorf("must be from %v to %v, not %.40s", least, most, text))
	}
	return duration, nil
}

func trafficOf(request client.PlacementRequest, matrix *traffic.Matrix) (_ *traffic.Matrix, err error) {
	sources := 0
	for _, given := range []bool{request.Pattern != "", len(request.Traffic) > 0, request.TrafficText != "", matrix != nil} {
		if given {
			sources++
		}
	}
	switch {
	case request.Ranks < 0 || request.Ranks > traffic.MaxRanks:
		return nil, client.Invalid("ranks", fmt.Errorf("must be from 1 to %d, not %d", traffic.MaxRanks, request.Ranks))
	case sources > 1:
		return nil, client.Invalid("pattern", errors.New("give either a pattern or traffic, not both"))
	case sources == 0 && request.Ranks == 0:
		return nil, client.Invalid("ranks", errors.New("give the number of ranks, or the job's traffic"))
	case sources == 0:
		return &traffic.Matrix{Ranks: request.Ranks}, nil
	case request.Pattern != "":
		if matrix, err = traffic.FromPattern(request.Pattern, request.Ranks); err != nil {
			return nil, client.Invalid("pattern", err)
		}
		return matrix, nil
	case request.TrafficText != "":
		if matrix, err = traffic.Read(strings.NewReader(request.TrafficText)); err != nil {
			return nil, client.Invalid("traffic_text", err)
		}
	case matrix == nil:
		if matrix, err = fromFlows(request.Traffic); err != nil {
			return nil, client.Invalid("traffic", err)
		}
	}
	if request.Ranks > 0 {
		if matrix, err = matrix.WithRanks(request.Ranks); err != nil {
			return nil, client.Invalid("ranks", err)
		}
	}
	return matrix, nil
}

func fromFlows(flows []client.Flow) (*traffic.Matrix, error) {
	matrix := &traffic.Matrix{Ranks: 1, Flows: make([]traffic.Flow, len(flows))}
	for i, flow := range flows {
		matrix.Flows[i] = traffic.Flow{Src: flow.Src, Dst: flow.Dst, Bytes: flow.Bytes, Messages: 1}
		if flow.Messages != nil {
			matrix.Flows[i].Messages = *flow.Messages
		}
		matrix.Ranks = min(traffic.MaxRanks, max(matrix.Ranks, int(flow.Src)+1, int(flow.Dst)+1))
	}
	return matrix, matrix.Check()
}

// WithTraffic returns the request with traffic that was read from a file, if there is any, in it.
func WithTraffic(request client.PlacementRequest, read *traffic.Matrix) client.PlacementRequest {
	if read == nil {
		return request
	}
	request.Ranks, request.Traffic = cmp.Or(request.Ranks, read.Ranks), make([]client.Flow, len(read.Flows))
	for i, flow := range read.Flows {
		request.Traffic[i] = client.Flow{Src: flow.Src, Dst: flow.Dst, Bytes: flow.Bytes, Messages: &read.Flows[i].Messages}
	}
	return request
}
