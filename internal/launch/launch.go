// Package launch runs a user's own launcher, with the ranks in the order that Huddle chose.
package launch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/survey"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
)

// Config describes a launch.
type Config struct {
	// Words are the launcher and its arguments.
	Words []string
	// Request is completed from the launcher's options. Its Reserve is the term of each renewal.
	Request client.PlacementRequest
	Traffic *traffic.Matrix
	// Network, Server and Survey are the sources of the network, in the order that they are tried. The first two may be nil.
	Network *cluster.Network
	Server  *client.Client
	Survey  survey.Config
	// Record saves the job's traffic for later launches.
	Record bool
	// Tell is given each step and each warning, from any goroutine.
	Tell func(string)
}

// Plan is a launch that is ready to run. It must be closed.
type Plan struct {
	// Placement is nil if the user's command runs as it is.
	Placement *client.Placement `json:"placement"`
	Processes []Process         `json:"processes"`
	// Network is what the job was placed on.
	Network cluster.Cluster `json:"-"`

	config   Config
	command  *command
	program  string
	cleanups []func()
}

// refuse returns the error for a command or a file that the user must change.
func refuse(format string, args ...any) error {
	return client.NewProblem(http.StatusUnprocessableEntity, format, args...)
}

// Prepare places the job and, with a server, reserves its resources.
func Prepare(ctx context.Context, config Config) (*Plan, error) {
	c, err := parse(ctx, config.Words)
	if err != nil {
		return nil, err
	}
	if config.Record && !c.recordable {
		return nil, refuse("--record uses Open MPI's monitoring, which this launcher's jobs lack: describe the job with --pattern or --traffic")
	}
	// Hosts that only Huddle's flags name are none that the launcher would use by itself.
	c.needsHuddle = c.needsHuddle || c.hosts == nil && config.Request.Include != nil
	if err := c.adopt(config.Request); err != nil {
		return nil, err
	}
	p := &Plan{config: config, command: c, program: programName(c.program)}
	err = p.order(ctx)
	if errors.Is(err, errNoOrder) && !c.needsHuddle {
		config.Tell(fmt.Sprintf("warning: running the command as it is; %v", err))
		p.Processes = []Process{{Words: slices.Clone(config.Words)}}
	} else if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plan) order(ctx context.Context) error {
	term, err := placer.ParseReserve(p.config.Request.Reserve)
	if err != nil {
		return err
	}
	network, err := p.findNetwork(ctx)
	if err != nil {
		return err
	}
	answer, err := p.place(ctx, network)
	if err != nil {
		return err
	}
	if p.Placement, p.Network = &answer, network.Cluster(); answer.ID != "" {
		p.cleanups = append(p.cleanups, hold(p.config.Server, answer.ID, term, p.config.Tell))
	}
	folder, err := os.MkdirTemp("", "huddle-launch")
	if err != nil {
		return err
	}
	if p.cleanups = append(p.cleanups, func() { os.RemoveAll(folder) }); p.command.replaced != nil {
		p.config.Tell("replacing " + strings.Join(p.command.replaced, ", "))
	}
	p.Processes, err = p.command.start(launchfile.Locate(answer.Hosts, network.Nodes()), scratch(folder))
	return err
}

// scratch is a folder that lasts as long as the launch.
type scratch string

func (s scratch) save(format launchfile.Format, hosts []launchfile.Host) (_ launchfile.Order, path string, err error) {
	file, err := format.Write(launchfile.Job{Hosts: hosts})
	if err != nil {
		return nil, "", refuse("%v", err)
	}
	path = filepath.Join(string(s), file.Name)
	return file.Order, path, os.WriteFile(path, []byte(file.Text), 0o600)
}

// Run runs the launcher, and returns its exit status.
func (p *Plan) Run(ctx context.Context) (status int, err error) {
	if !p.config.Record {
		return runAll(ctx, p.Processes, p.rsh())
	}
	folder, err := p.monitor()
	defer os.RemoveAll(folder)
	if err == nil {
		status, err = runAll(ctx, p.Processes, p.rsh())
	}
	if err != nil {
		return status, err
	}
	if file, err := saveRecording(folder, p.program); err != nil {
		p.config.Tell(fmt.Sprintf("warning: no traffic was recorded: %v", err))
	} else {
		p.config.Tell("recorded the traffic in " + file + ", which the next launch here will use")
	}
	return status, nil
}

// Close releases the reservation, and removes the launcher's file.
func (p *Plan) Close() {
	for _, cleanup := range p.cleanups {
		cleanup()
	}
}
