package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler"
	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/store"
)

// Limits on a request, all far above real use.
const (
	maxNameBytes = 200
	maxPathBytes = 4096
	// maxCommandBytes is for the command and the environment together, as Linux has it.
	maxCommandBytes = 2 << 20
	maxPriority     = 1000
	maxTimeLimit    = 10 * 366 * 24 * time.Hour
)

// check fills in a request's defaults, and returns what it asks of the placer.
func check(request *client.JobRequest, caller client.Caller) (placer.Job, error) {
	if err := checkCommand(request); err != nil {
		return placer.Job{}, err
	}
	if request.Name == "" {
		program := []rune(strings.Map(printable, path.Base(request.Command[0])))
		request.Name = string(program[:min(len(program), maxNameBytes/4)])
	}
	if request.Ranks == 0 && request.Pattern == "" && len(request.Traffic) == 0 && request.TrafficText == "" {
		request.Ranks = 1
	}
	turns, err := policy.Lookup(cmp.Or(request.Cosched, policy.Gang.Name))
	switch {
	case err != nil:
		return placer.Job{}, client.Invalid("cosched", err)
	case len(request.Name) > maxNameBytes || strings.ContainsFunc(request.Name, unicode.IsControl):
		return placer.Job{}, client.Invalid("name", fmt.Errorf("must be one line of at most %d bytes", maxNameBytes))
	case request.Reserve != "":
		return placer.Job{}, client.Invalid("reserve", errors.New("is for placements: a job holds its resources until it ends, or for time_limit"))
	case request.Priority < -maxPriority || request.Priority > maxPriority:
		return placer.Job{}, client.Invalid("priority", fmt.Errorf("must be from %d to %d", -maxPriority, maxPriority))
	case request.Priority > 0 && caller.Role != client.Admin:
		return placer.Job{}, client.Invalid("priority", errors.New("only an admin may go above 0"))
	}
	request.Cosched = turns.Name
	if err := errors.Join(checkDuration("time_limit", request.TimeLimit, time.Millisecond, maxTimeLimit), checkDuration("budget", request.Budget, 0, placer.MaxHoldingBudget)); err != nil {
		problem, _ := errors.AsType[*client.Problem](err)
		return placer.Job{}, problem
	}
	return placer.Parse(request.PlacementRequest, nil)
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return '?'
	}
	return r
}

func checkDuration(field, text string, least, most time.Duration) (err error) {
	if text != "" {
		_, err = placer.ParseDuration(field, text, least, most)
	}
	return err
}

func checkCommand(request *client.JobRequest) error {
	hasNUL := func(text string) bool { return strings.Contains(text, "\x00") }
	if len(request.Command) == 0 || request.Command[0] == "" || slices.ContainsFunc(request.Command, hasNUL) {
		return client.Invalid("command", errors.New("must be a program and its arguments, with no NUL"))
	}
	size := 0
	for _, word := range request.Command {
		size += len(word) + 1
	}
	for name, value := range request.Env {
		if size += len(name) + len(value) + 2; name == "" || strings.ContainsAny(name, "=\x00") || hasNUL(value) {
			return client.Invalid("env", errors.New("a name is empty or holds =, or a variable holds a NUL"))
		}
	}
	switch {
	case request.Umask != "" && umaskOf(request) == nil:
		return client.Invalid("umask", errors.New("must be an octal number up to 777, such as 027"))
	case size > maxCommandBytes:
		return client.Invalid("command", fmt.Errorf("may take at most %d MiB together with env", maxCommandBytes>>20))
	case request.Chdir != "" && (!path.IsAbs(request.Chdir) || len(request.Chdir) > maxPathBytes || hasNUL(request.Chdir)):
		return client.Invalid("chdir", fmt.Errorf("must be an absolute path of at most %d bytes", maxPathBytes))
	case len(request.OutputFile) > maxPathBytes || hasNUL(request.OutputFile):
		return client.Invalid("output_file", fmt.Errorf("must be a path of at most %d bytes", maxPathBytes))
	}
	return nil
}

func umaskOf(request *client.JobRequest) *int {
	const bits = 9
	mask, err := strconv.ParseUint(request.Umask, 8, bits)
	if err != nil {
		return nil
	}
	return new(int(mask))
}

// wish is what the planner knows of a job.
type wish struct {
	coscheduler.Job
	row *store.Job
}

func (s *Service) wishOf(row *store.Job) *wish {
	request, answer := &row.Request, &row.Answer
	limit, _ := time.ParseDuration(request.TimeLimit) // It was checked, and is zero if there is none.
	w := &wish{row: row, Job: coscheduler.Job{
		ID: coscheduler.JobID(row.ID), Priority: answer.Priority, Submitted: answer.SubmittedAt.Sub(s.opened), Ranks: answer.Ranks,
		PerRank: placement.Resources(answer.PerRank), Limit: limit, Exclusive: answer.Exclusive, Policy: answer.Cosched,
		Constraints: constraintsOf(request),
	}}
	w.Request = w
	return w
}

// constraintsOf stands for all that decides where a job fits, but for its size.
func constraintsOf(request *store.Request) string {
	return fmt.Sprintf("%d %t %q %q %q %s %t",
		request.RanksPerNode, request.Contiguous, request.Selector, request.Include, request.Exclude, request.OneSwitch, request.User == "")
}

// shape is all that decides where the job fits, on a network from which nodes that it names may have gone.
func (w *wish) shape(fabric *placement.Fabric) placement.Request {
	request := &w.row.Request
	isGone := func(name string) bool {
		_, listed := fabric.Network().Node(name)
		return !listed
	}
	shape := placement.Request{Traffic: &traffic.Matrix{Ranks: w.Ranks}, PerRank: w.PerRank, RanksPerNode: request.RanksPerNode, Contiguous: request.Contiguous,
		Selectors: request.Selector, OneSwitch: placement.Strength(request.OneSwitch), Include: request.Include, Exclude: slices.DeleteFunc(slices.Clone(request.Exclude), isGone)}
	if left := slices.DeleteFunc(slices.Clone(request.Include), isGone); len(left) > 0 {
		shape.Include = left
	}
	return shape
}
