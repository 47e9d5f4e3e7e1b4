package jobs

import (
	"net/http"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/store"
)

// Limits on the jobs that have not ended, which are all in memory.
const (
	maxJobs = 1_000_000
	maxBulk = cluster.GiB
)

// bulkOf is the memory of those parts of a job that its submitter can make large.
func bulkOf(row *store.Job) (bulk cluster.Bytes) {
	const bytesPerString = 16
	asked := &row.Request
	for _, text := range slices.Concat(row.Answer.Command, asked.Include, asked.Exclude, asked.Selector, []string{asked.Chdir, asked.OutputFile, asked.Umask, asked.Pattern}) {
		bulk += cluster.Bytes(bytesPerString + len(text))
	}
	return bulk
}

func (s *Service) checkRoom(row *store.Job) error {
	if len(s.jobs) < maxJobs && s.bulk+bulkOf(row) <= maxBulk {
		return nil
	}
	return client.NewProblem(http.StatusTooManyRequests,
		"the queue is full, at %d jobs with %s of commands and lists: try again when some have ended", len(s.jobs), s.bulk.Rounded())
}

func (s *Service) remember(j *job) {
	s.jobs[j.stored.ID] = j
	s.bulk += bulkOf(j.stored)
}

func (s *Service) forget(id int64) {
	if j := s.jobs[id]; j != nil {
		delete(s.jobs, id)
		s.bulk -= bulkOf(j.stored)
	}
}
