package transfers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/server/placer"
)

// Limits on a request.
const (
	maxGuard                  = time.Hour
	leastRate    cluster.Mbps = 1e-6
	greatestRate cluster.Mbps = 1e10
)

// settings are what requests must agree on to be planned together.
type settings struct {
	algorithm transfer.Algorithm
	guard     time.Duration
	portRate  cluster.Mbps
}

// Plan plans a request's transfers alone, for the server and the offline command alike.
// known may be nil if the request has a bandwidth. The error is a *client.Problem that names the field.
func Plan(known *cluster.Network, request client.TransferRequest) (client.TransferPlan, error) {
	settings, flows, err := parsePlan(request)
	if err != nil {
		return client.TransferPlan{}, err
	}
	return settings.planAlone(known, flows)
}

func parsePlan(request client.TransferRequest) (s settings, flows []transfer.Flow, err error) {
	s = settings{algorithm: cmp.Or(transfer.Algorithm(request.Algorithm), transfer.Auto), portRate: cluster.Mbps(request.BandwidthMbps)}
	switch rateFits := s.portRate >= leastRate && s.portRate <= greatestRate; {
	case !slices.Contains(transfer.Algorithms(), s.algorithm):
		return s, nil, client.Invalid("algorithm", fmt.Errorf("%.40q is not one of %v", s.algorithm, transfer.Algorithms()))
	case s.portRate != 0 && !rateFits:
		return s, nil, client.Invalid("bandwidth_mbps", fmt.Errorf("must be from %g to %g, not %g", float64(leastRate), float64(greatestRate), request.BandwidthMbps))
	case request.Overwrite || request.AllAtOnce:
		return s, nil, client.Invalid("files", errors.New("overwrite and all_at_once are for files, and there are none"))
	}
	if s.guard, err = placer.ParseDuration("guard", cmp.Or(request.Guard, "0s"), 0, maxGuard); err != nil {
		return s, nil, err
	}
	flows = make([]transfer.Flow, len(request.Transfers))
	for i, row := range request.Transfers {
		if err := transfer.CheckNodes(row.Src, row.Dst); err != nil {
			return s, nil, client.Invalid(fmt.Sprintf("transfers[%d]", i), err)
		}
		flows[i] = transfer.Flow(row)
	}
	return s, flows, nil
}

func (s settings) planAlone(known *cluster.Network, flows []transfer.Flow) (client.TransferPlan, error) {
	plan, err := transfer.Schedule(transfer.Network{Known: known, PortRate: s.portRate}, flows, s.algorithm, s.guard)
	if refused, namesFlow := errors.AsType[*transfer.FlowError](err); namesFlow {
		return client.TransferPlan{}, client.Invalid(fmt.Sprintf("transfers[%d]", refused.Flow), refused.Cause)
	} else if err != nil {
		return client.TransferPlan{}, client.Invalid("transfers", err)
	}
	return answerFor(plan), nil
}

func answerFor(plan transfer.Plan) client.TransferPlan {
	answer := client.TransferPlan{Algorithm: string(plan.Algorithm), Makespan: plan.Makespan, LowerBound: plan.LowerBound,
		Guarantee: plan.Guarantee, Transfers: make([]client.TransferPiece, len(plan.Pieces))}
	for i, piece := range plan.Pieces {
		answer.Transfers[i] = client.TransferPiece(piece)
	}
	return answer
}

// cleanFiles checks a request that moves files, and returns it with clean paths.
func cleanFiles(request client.TransferRequest) (client.TransferRequest, error) {
	if request.Transfers != nil || request.Algorithm != "" || request.Guard != "" || request.BandwidthMbps != 0 {
		return request, client.Invalid("files", errors.New("cannot go with transfers, algorithm, guard or bandwidth_mbps, which ask for a plan alone"))
	}
	var manifest transfer.Manifest
	for i, file := range request.Files {
		if err := manifest.Add(transfer.File(file)); err != nil {
			return request, client.Invalid(fmt.Sprintf("files[%d]", i), err)
		}
		request.Files[i] = client.TransferFile(manifest.Files[i])
	}
	return request, nil
}
