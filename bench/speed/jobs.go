//go:build linux

package main

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
)

// run runs a command on the real node, and returns the job once it has succeeded.
func (s *stage) run(ranks int, words ...string) (client.Job, error) {
	job, err := s.API.Submit(s.ctx, client.JobRequest{Command: words, PlacementRequest: client.PlacementRequest{Ranks: ranks, Include: []string{s.realNode()}}})
	if err != nil {
		return job, err
	}
	err = s.API.Logs(s.ctx, job.ID, client.Reading{Follow: true}, func(line client.Output) error {
		if line.Job != nil {
			job = *line.Job
		}
		return nil
	})
	if err == nil && job.State != client.Succeeded {
		err = fmt.Errorf("job %s is %s: %s", job.ID, job.State, job.Reason)
	}
	return job, err
}

func runJob(s *stage, ranks int) (ways, error) {
	return ways{
		command: fmt.Sprint("run --include ", s.realNode(), " --ranks ", ranks, " -- true"),
		rest:    func() error { return ignore(s.run(ranks, "true")) },
	}, nil
}

func readLogs(s *stage, lines int) (ways, error) {
	job, err := s.run(1, "seq", "-f", "step %.0f: loss 0.25, 1200 samples a second", fmt.Sprint(lines))
	return ways{
		command: "logs " + job.ID,
		rest: func() error {
			return s.API.Logs(s.ctx, job.ID, client.Reading{}, func(client.Output) error { return nil })
		},
		page: "jobs/" + job.ID,
	}, err
}

func showMatrix(s *stage, _ int) (ways, error) {
	return ways{command: "matrix", rest: func() error { return ignore(s.API.Matrix(s.ctx)) }, page: "jobs"}, s.occupy()
}

// listJobs' page shows only the first.
func listJobs(s *stage, jobs int) (ways, error) {
	return ways{command: fmt.Sprint("jobs --limit ", jobs), page: "jobs", rest: func() error {
		for cursor := ""; ; {
			list, err := s.API.Jobs(s.ctx, "", cursor, client.MaxPage)
			if cursor = list.Next; err != nil || cursor == "" {
				return err
			}
		}
	}}, s.fill()
}

func submitOne(s *stage, _ int) (ways, error) {
	ranks := fmt.Sprint(s.waitingRanks())
	return ways{
		command: "run --detach --exclusive --ranks " + ranks + " -- true",
		rest:    func() error { return s.enqueue(1) },
		page:    "jobs/new", fields: map[string]string{"command": "true", "ranks": ranks, "exclusive": "on"},
	}, s.fill()
}

func submitMany(s *stage, jobs int) (ways, error) {
	return ways{
		library: func() error {
			queue := coscheduler.New(coscheduler.DefaultConfig(), nil)
			for id := range jobs {
				queue.Submit(coscheduler.Job{ID: coscheduler.JobID(id), Ranks: s.waitingRanks(), Limit: time.Hour, Exclusive: true})
			}
			return nil
		},
		rest: func() error { return s.enqueue(jobs) },
	}, s.fill()
}
