package launch

import (
	"context"
	"errors"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

// Placer places a job. The matrix, if set, is traffic that was read from a file.
type Placer func(context.Context, client.PlacementRequest, *traffic.Matrix) (client.Placement, error)

// OnNetwork places on an idle network, and reserves nothing.
func OnNetwork(network *cluster.Network) Placer {
	pool := placement.Pool{Fabric: placement.NewFabric(network)}
	return func(ctx context.Context, request client.PlacementRequest, matrix *traffic.Matrix) (client.Placement, error) {
		job, err := placer.Parse(request, matrix)
		if err != nil {
			return client.Placement{}, err
		}
		answer, _, err := placer.Place(ctx, pool, job)
		return answer, err
	}
}

// OnServer asks a server.
func OnServer(api *client.Client) Placer {
	return func(ctx context.Context, request client.PlacementRequest, matrix *traffic.Matrix) (client.Placement, error) {
		return api.Place(ctx, placer.WithTraffic(request, matrix))
	}
}

// InShape places the job so that a format of that shape can hold it.
// Equal blocks of no stated size are the largest that fit.
func (place Placer) InShape(ctx context.Context, shape launchfile.Shape, request client.PlacementRequest, matrix *traffic.Matrix) (answer client.Placement, err error) {
	request.Contiguous = request.Contiguous || shape != launchfile.Any
	if shape != launchfile.Equal {
		return place(ctx, request, matrix)
	}
	job, err := placer.Parse(request, matrix)
	if err != nil {
		return answer, err
	}
	ranks := job.Request.Traffic.Ranks
	if stated := request.RanksPerNode; stated > 0 {
		if ranks > stated && ranks%stated != 0 {
			return answer, refuse("the launcher needs as many ranks on every node, and %d ranks do not divide by %d", ranks, stated)
		}
		return place(ctx, request, matrix)
	}
	for request.RanksPerNode = min(ranks, cluster.MaxCPUs); request.RanksPerNode > 0; request.RanksPerNode-- {
		if ranks%request.RanksPerNode != 0 {
			continue
		}
		answer, err = place(ctx, request, matrix)
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Refusal == nil {
			break
		}
	}
	return answer, err
}
