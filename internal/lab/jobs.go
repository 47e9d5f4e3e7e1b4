//go:build linux

package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/huddle-sched/huddle/client"
)

// StartRunners starts on every host a probe that runs jobs as itself, and waits until the network is discovered.
func (s *Server) StartRunners(ctx context.Context, flags ...string) error {
	if err := s.StartProbes(append([]string{"--run-as", "self"}, flags...)...); err != nil {
		return err
	}
	_, err := s.Discovered(ctx)
	return err
}

// Shell runs a bash script on Head, in which ./huddle reaches the server.
func (s *Server) Shell(script string) (string, error) {
	return s.Run(Head, "env", "HUDDLE_TOKEN="+s.token, "bash", "-ec", script)
}

// BuildMPIBench makes ./mpibench (see programs/mpibench.c).
func (l *Lab) BuildMPIBench() error { return l.buildMPI() }

// Detach is huddle run --detach. It returns the job's id.
func (s *Server) Detach(words ...string) (string, error) {
	id, err := s.Huddle(append([]string{"run", "--detach"}, words...)...)
	return strings.TrimSpace(id), err
}

// LatestJob returns the job that was submitted last, and the traffic that was seen of it.
func (s *Server) LatestJob(ctx context.Context) (job client.Job, seen client.JobTraffic, err error) {
	list, err := s.API.Jobs(ctx, "", "", 1)
	if err != nil || len(list.Jobs) == 0 {
		return job, seen, cmp.Or(err, errors.New("there is no job"))
	}
	if job, err = s.API.Job(ctx, list.Jobs[0].ID); err == nil {
		seen, err = s.API.JobTraffic(ctx, job.ID)
	}
	return job, seen, err
}

// AwaitJob returns a job once it is in a state. It fails at once if the job ends in another.
func (s *Server) AwaitJob(ctx context.Context, id string, state client.JobState) (job client.Job, err error) {
	err = Await(runPatience, func() (err error) {
		if job, err = s.API.Job(ctx, id); err == nil && job.State != state && !job.State.IsFinal() {
			return fmt.Errorf("job %s is still %s: %s", id, job.State, job.Reason)
		}
		return err
	})
	if err == nil && job.State != state {
		output, _ := s.Shell("./huddle logs --label " + id + " 2>&1")
		err = fmt.Errorf("job %s has %s: %s\n%s", id, job.State, job.Reason, output)
	}
	return job, err
}
