package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/survey"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// defaultPattern stands in for unknown traffic. It weighs ranks more the closer their numbers
// are, which also suits rings and grids, and is what most programs spend some time on.
const defaultPattern = "allreduce"

// errNoOrder marks the failures after which the user's command is still worth running as it is.
var errNoOrder = errors.New("the ranks cannot be ordered")

// findNetwork returns a network with all of the job's hosts: the file's, the server's, or else a survey's.
// It leaves Server set only if that is to place the job.
func (p *Plan) findNetwork(ctx context.Context) (*cluster.Network, error) {
	server := p.config.Server
	if p.config.Network != nil || InAllocation() {
		p.config.Server = nil
	}
	if p.config.Network != nil {
		if lacking := p.lackingFrom(p.config.Network); lacking != "" {
			return nil, refuse("%s is not in the cluster file", lacking)
		}
		return p.config.Network, nil
	}
	if server != nil {
		network, err := p.askServer(ctx, server)
		if err == nil || p.command.hosts == nil {
			return network, err
		}
		p.config.Tell(fmt.Sprintf("going on without the server: %v", err))
		p.config.Server = nil
	}
	return p.survey(ctx)
}

func (p *Plan) lackingFrom(network *cluster.Network) string {
	for _, h := range p.command.hosts {
		if _, known := network.Node(h.name); !known {
			return h.name
		}
	}
	return ""
}

func (p *Plan) askServer(ctx context.Context, server *client.Client) (*cluster.Network, error) {
	believed, err := server.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	network, err := cluster.NewNetwork(believed)
	if err == nil && p.lackingFrom(network) != "" {
		err = fmt.Errorf("it does not know %s", p.lackingFrom(network))
	}
	return network, err
}

func (p *Plan) survey(ctx context.Context) (*cluster.Network, error) {
	config := p.config.Survey
	config.Hosts = namesOf(p.command.hosts)
	switch {
	case config.Hosts == nil && p.command.needsHuddle:
		return nil, refuse("name the hosts with --hosts, give a --cluster file, or run inside a Slurm allocation")
	case config.Hosts == nil:
		return nil, fmt.Errorf("%w: the command names no hosts, and there is no server, cluster file or Slurm allocation", errNoOrder)
	case len(config.Hosts) == 1 && !p.command.needsHuddle:
		return nil, fmt.Errorf("%w: they are all on one host", errNoOrder)
	}
	if !InAllocation() {
		config.Rsh = p.rsh()
	}
	found, err := survey.Run(ctx, config)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w, since the survey failed: %w", errNoOrder, err))
	}
	return cluster.NewNetwork(found)
}

// rsh returns the command that reaches a host.
func (p *Plan) rsh() []string {
	for _, chosen := range [][]string{p.config.Survey.Rsh, p.command.rsh} {
		if len(chosen) > 0 {
			return chosen
		}
	}
	return []string{"ssh"}
}

func (p *Plan) place(ctx context.Context, network *cluster.Network) (client.Placement, error) {
	c := p.command
	c.settle(network)
	request := c.complete(p.config.Request)
	matrix, err := p.chooseTraffic(&request)
	if err != nil {
		return client.Placement{}, err
	}
	if p.config.Server != nil && p.tellServerOfSlots(network, &request) {
		return OnServer(p.config.Server).InShape(ctx, c.shape, request, matrix)
	}
	if network, err = c.view(network); err != nil {
		return client.Placement{}, err
	}
	return OnNetwork(network).InShape(ctx, c.shape, request, matrix)
}

// tellServerOfSlots puts the hosts' slots into the request, and reports whether the server can hold the job.
func (p *Plan) tellServerOfSlots(network *cluster.Network, request *client.PlacementRequest) bool {
	perNode, err := p.command.slotsOnServer(network)
	if err != nil {
		p.config.Tell(fmt.Sprintf("warning: %v, which the server cannot hold, so the job is placed here and nothing is reserved", err))
		return false
	}
	request.RanksPerNode = perNode
	return true
}

// chooseTraffic returns the traffic that was given, or else recorded, or else sets the default pattern.
func (p *Plan) chooseTraffic(request *client.PlacementRequest) (*traffic.Matrix, error) {
	if request.Pattern != "" || p.config.Traffic != nil || request.Ranks == 0 {
		return p.config.Traffic, nil
	}
	matrix, file, err := readRecording(p.program, request.Ranks)
	if matrix != nil || err != nil {
		p.config.Tell("using the traffic recorded in " + file)
		return matrix, err
	}
	p.config.Tell("assuming an all-reduce: --pattern or --record gives the job's own traffic")
	// Nothing is known that would justify parting a rank from its neighbours on a node.
	request.Pattern, request.Contiguous = defaultPattern, true
	return nil, nil
}
