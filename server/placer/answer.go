package placer

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/launchfile"
)

// HostsFile is the file that an answer's launch command reads.
const HostsFile = "huddle-hosts.txt"

// Place plans the job, and also returns the load that it would put on links.
func Place(ctx context.Context, pool placement.Pool, job Job) (client.Placement, []placement.LinkLoad, error) {
	if job.budget != nil {
		began := time.Now()
		job.Request.Budget = &placement.Budget{Limit: *job.budget, Elapsed: func() time.Duration { return time.Since(began) }}
	}
	plan, err := placement.Place(ctx, pool, job.Request)
	if err != nil {
		return client.Placement{}, nil, ToProblem(err)
	}
	answer := client.Placement{
		Hosts:      namesOf(pool, plan.Nodes),
		Objective:  string(job.Request.Objective),
		Cost:       client.Cost(plan.Cost),
		Baseline:   client.Cost(plan.Baseline),
		LowerBound: client.Cost(plan.LowerBound),
		Gain:       gain(plan, job.Request.Objective),
		NoGain:     plan.NoGain,
		Bottleneck: (*client.Bottleneck)(plan.Bottleneck),
		PerRank:    client.Resources(job.Request.PerRank),
	}
	if job.withBaseline {
		answer.BaselineHosts = namesOf(pool, plan.BaselineNodes)
	}
	answer.Launch = launchfile.Command(Hosts(answer), HostsFile)
	if plan.Assumed {
		answer.Warnings = append(answer.Warnings, "some links that this job uses have not been measured, and were taken to be as slow as the slowest known")
	}
	if plan.Stale {
		answer.Warnings = append(answer.Warnings, "some links that this job uses were last measured over an hour ago")
	}
	return answer, plan.Loads, nil
}

func namesOf[Number int | int32](pool placement.Pool, nodes []Number) []string {
	names := make([]string, len(nodes))
	for rank, node := range nodes {
		names[rank] = pool.Fabric.Network().Name(int(node))
	}
	return names
}

// Hosts returns an answer's hosts for the launchers' files.
func Hosts(answer client.Placement) []launchfile.Host {
	hosts := make([]launchfile.Host, len(answer.Hosts))
	for rank, name := range answer.Hosts {
		hosts[rank].Name = name
	}
	return hosts
}

func gain(plan *placement.Placement, objective placement.Objective) float64 {
	cost, baseline := plan.Cost.Time, plan.Baseline.Time
	if objective == placement.Total {
		cost, baseline = plan.Cost.Total, plan.Baseline.Total
	}
	switch cost {
	case baseline:
		return 1
	case 0:
		return 0
	}
	return baseline / cost
}

// ToProblem gives the planner's refusals their HTTP form.
func ToProblem(err error) error {
	if wrong, ok := errors.AsType[*placement.RequestError](err); ok {
		return client.Invalid(wrong.Field, errors.New(wrong.Problem))
	}
	refusal, ok := errors.AsType[*placement.Refusal](err)
	if !ok {
		return err
	}
	problem := client.NewProblem(http.StatusConflict, "%v", refusal)
	problem.Refusal = &client.Refusal{Ranks: refusal.Ranks, Room: refusal.Room, Never: refusal.Never, Shortfalls: []client.Shortfall{}}
	for _, shortfall := range refusal.Shortfalls {
		problem.Refusal.Shortfalls = append(problem.Refusal.Shortfalls, client.Shortfall(shortfall))
	}
	return problem
}
