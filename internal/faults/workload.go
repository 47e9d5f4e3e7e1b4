//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

const (
	submitters, reservers = 6, 2
	// A user begins the next thing after longestWait, and has at most mostAtOnce under way.
	longestWait, mostAtOnce = 3 * time.Second, 3
	longestThought          = 600 * time.Millisecond
	mostRanks, mostLines    = 4, 12
	// One job in longOdds runs longFactor times as long, so that it meets several faults.
	longOdds, longFactor                = 10, 5
	exclusiveOdds, failOdds, cancelOdds = 6, 10, 10
	failStatus                          = 3
	reservationTerm, longestHold        = 40 * time.Second, 8 * time.Second
	// staleFor is how long a replaced leader may go on answering from its memory.
	staleFor = 15 * time.Second
)

// Trial is a Cluster in use, and the history of that.
type Trial struct {
	*Cluster
	random *rand.Rand

	mu      sync.Mutex
	history History
	named   int
}

// NewTrial draws all of its work and its faults from a seed.
func NewTrial(c *Cluster, seed uint64) (*Trial, error) {
	// Jobs seldom leave room on the others, so reservations also get a node with no probe to compete for.
	_, err := c.API.Declare(context.Background(), cluster.Cluster{Nodes: []cluster.Node{{Name: "spare", CPUs: CPUs, Memory: cluster.GiB}}})
	return &Trial{Cluster: c, random: rand.New(rand.NewPCG(seed, 0))}, errors.Join(err, c.Write("job.sh", []byte(jobScript)), c.Write("notes", nil))
}

func (t *Trial) record(change func(*History)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.history)
}

func (t *Trial) trouble(err error) {
	if err != nil {
		t.record(func(h *History) { h.Troubles = append(h.Troubles, err.Error()) })
	}
}

// Work keeps users submitting and reserving. finish lets each see its last job through.
func (t *Trial) Work() (finish func()) {
	working, stop := context.WithCancel(context.Background())
	waiting, giveUp := context.WithCancel(context.Background())
	var users sync.WaitGroup
	acts := slices.Concat(slices.Repeat([]act{t.submit}, submitters), slices.Repeat([]act{t.reserve}, reservers), []act{t.runAttached})
	for _, act := range acts {
		random := fork(t.random)
		users.Go(func() { act.repeat(working, waiting, random) })
	}
	return func() {
		stop()
		defer time.AfterFunc(Patience, giveUp).Stop()
		users.Wait()
	}
}

// act is one thing that a user does, from start to end.
type act func(context.Context, *rand.Rand)

func (a act) repeat(working, waiting context.Context, random *rand.Rand) {
	var underWay errgroup.Group
	underWay.SetLimit(mostAtOnce)
	for ; working.Err() == nil; time.Sleep(upTo(random, longestThought)) {
		done, own := make(chan struct{}), fork(random)
		underWay.Go(func() error {
			defer close(done)
			a(waiting, own)
			return nil
		})
		select {
		case <-done:
		case <-time.After(longestWait):
		}
	}
	_ = underWay.Wait()
}

func fork(random *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(random.Uint64(), 0)) }

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(longest)))
}

func (t *Trial) draw(random *rand.Rand) *Submission {
	s := &Submission{Ranks: 1 + random.IntN(mostRanks), Lines: 1 + random.IntN(mostLines), Exclusive: random.IntN(exclusiveOdds) == 0, Output: map[int]string{}}
	if random.IntN(longOdds) == 0 {
		s.Lines *= longFactor
	}
	if random.IntN(failOdds) == 0 {
		s.Status = failStatus
	}
	t.record(func(*History) {
		t.named++
		s.Name = fmt.Sprint("job", t.named)
	})
	return s
}

func (t *Trial) keep(s *Submission) {
	t.record(func(h *History) { h.Submissions = append(h.Submissions, *s) })
}

func (t *Trial) submit(ctx context.Context, random *rand.Rand) {
	s, cancels, cancelAfter := t.draw(random), random.IntN(cancelOdds) == 0, upTo(random, time.Second)
	defer t.keep(s)
	job, err := t.API.Submit(ctx, client.JobRequest{PlacementRequest: client.PlacementRequest{Ranks: s.Ranks},
		Name: s.Name, Command: s.command(), Chdir: t.Dir, Exclusive: s.Exclusive})
	if s.Acknowledged = err == nil; err != nil {
		t.trouble(unlessPassing(err))
		return
	}
	if s.Cancelling = cancels; cancels {
		time.Sleep(cancelAfter)
		answer, _ := t.API.Cancel(ctx, job.ID)
		s.Cancelled = strings.Contains(answer.Reason, "cancelled by")
	}
	err = t.API.Logs(ctx, job.ID, client.Reading{Follow: true}, func(line client.Output) error {
		if s.Output[int(line.Rank)] += string(line.Data); line.Job != nil {
			s.Told = line.Job.State
		}
		return nil
	})
	if err != nil {
		t.trouble(fmt.Errorf("%s (job %s) could not be followed to its end: %w", s.Name, job.ID, err))
	}
}

// unlessPassing keeps only an answer that no fault excuses.
func unlessPassing(err error) error {
	if status := statusOf(err); status == 0 || status == http.StatusServiceUnavailable {
		return nil
	}
	return fmt.Errorf("a sound request was answered %d: %w", statusOf(err), err)
}

func statusOf(err error) int {
	if problem, answered := errors.AsType[*client.Problem](err); answered {
		return problem.Status
	}
	return 0
}

func (t *Trial) runAttached(_ context.Context, random *rand.Rand) {
	s := t.draw(random)
	s.Attached, s.Exclusive = true, false
	defer t.keep(s)
	host, command := t.Huddle(append([]string{"run", "--name", s.Name, "--ranks", fmt.Sprint(s.Ranks), "--label", "--"}, s.command()...)...)
	output, err := t.Run(host, append([]string{"sh", "-c", `echo "$0" | "$@"`, s.Name}, command...)...)
	for line := range strings.Lines(output) {
		label, text, _ := strings.Cut(line, ": ")
		rank, _ := strconv.Atoi(label)
		s.Output[rank] += text
	}
	switch exit, _ := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		s.Acknowledged, s.Told = true, client.Succeeded
	case exit == nil || !exit.Exited() || output != "" || strings.Contains(err.Error(), "huddle: job "):
		s.Acknowledged, s.Told = true, client.Failed
	}
}

func (t *Trial) reserve(ctx context.Context, random *rand.Rand) {
	ranks, keptFor, asked := 1+random.IntN(2), upTo(random, longestHold), time.Now()
	placed, err := t.API.Place(ctx, client.PlacementRequest{Ranks: ranks, Reserve: reservationTerm.String()})
	if err != nil {
		if problem, _ := errors.AsType[*client.Problem](err); problem == nil || problem.Refusal == nil {
			t.trouble(unlessPassing(err))
		}
		return
	}
	hold, expires := Hold{ID: placed.ID, Hosts: placed.Hosts, From: time.Now()}, asked.Add(reservationTerm)
	time.Sleep(keptFor)
	for missedAt := time.Now(); time.Now().Before(expires) && !hold.Lost; time.Sleep(longestThought) {
		if _, err = t.API.Reservation(ctx, hold.ID); err == nil {
			break
		} else if statusOf(err) != http.StatusNotFound {
			missedAt = time.Now()
		}
		hold.Lost = time.Since(missedAt) > staleFor && time.Now().Before(expires)
	}
	if hold.To = time.Now(); hold.To.After(expires) {
		hold.To = expires
	}
	t.record(func(h *History) { h.Holds = append(h.Holds, hold) })
	_ = t.API.Release(ctx, hold.ID) // It expires otherwise.
}
