package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/internal/puppet"
	"github.com/huddle-sched/huddle/server"
)

// runners starts real probes of one CPU each.
func (s *site) runners(count int) map[string]agent {
	s.Helper()
	return s.populate(withCPUs(emunet.Racks([]int{count}, 400, 100, 1), 1))
}

// workers joins scripted nodes of one CPU each, on which no job ends by itself.
func (s *site) workers(count int) (nodes []*puppet.Puppet) {
	s.Helper()
	for i := range count {
		name := fmt.Sprint("w", i)
		nodes = append(nodes, must(puppet.Work(s.Context(), s.JoinToken, cluster.Node{Name: name, CPUs: 1, Memory: cluster.GiB}))(s))
		s.awaitState(name, client.Alive)
	}
	return nodes
}

func shell(ranks int, script string) client.JobRequest {
	return client.JobRequest{Command: []string{"sh", "-c", script}, PlacementRequest: client.PlacementRequest{Ranks: ranks}}
}

func exclusive(ranks int, limit string) client.JobRequest {
	request := shell(ranks, "true")
	request.Exclusive, request.TimeLimit = true, limit
	return request
}

func (s *site) submit(request client.JobRequest) string {
	s.Helper()
	return must(s.api.Submit(s.Context(), request))(s).ID
}

// awaitJob returns a job once it is in a state, with a reason that holds some text.
func (s *site) awaitJob(id string, state client.JobState, reason string) (job client.Job) {
	s.Helper()
	s.eventually(fmt.Sprintf("job %s is %s: %s", id, state, reason), func() bool {
		if job = must(s.api.Job(s.Context(), id))(s); job.State.IsFinal() && job.State != state {
			s.Fatalf("job %s is %s: %s", id, job.State, job.Reason)
		}
		return job.State == state && strings.Contains(job.Reason, reason)
	})
	return job
}

func (s *site) cancel(id string) { s.Helper(); must(s.api.Cancel(s.Context(), id))(s) }

func TestAJobRunsAndItsEnvironmentIsThenDeleted(t *testing.T) {
	database := newDatabase(t)
	s := newSite(t, latencyOnly, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.runners(2)
	posted := s.send("POST", "/v1/jobs", `{"command":["sh","-c","echo $RANK ${#SECRET}; echo oops >&2"],"ranks":2,"env":["SECRET=hunter2"]}`)
	if posted.status != http.StatusCreated || !strings.HasPrefix(posted.body, `{"id":"1","state":"queued"`) {
		t.Fatalf("%+v", posted)
	}
	lines := slices.Sorted(strings.Lines(s.send("GET", "/v1/jobs/1/logs?follow=true&label=true", "").body))
	if want := "0: 0 7\n0: oops\n1: 1 7\n1: oops\n"; strings.Join(lines, "") != want {
		t.Errorf("the output is %q, want %q", lines, want)
	}
	if job := s.awaitJob("1", client.Succeeded, ""); *job.ExitCode != 0 || len(job.Hosts) != 2 || job.Hosts[0] == job.Hosts[1] {
		t.Errorf("%+v", job)
	}
	conn := must(pgx.Connect(t.Context(), database.URL()))(t)
	defer conn.Close(context.Background())
	var stored string
	if err := conn.QueryRow(t.Context(), `SELECT jobs::text FROM jobs`).Scan(&stored); err != nil || strings.Contains(stored+posted.body, "hunter2") {
		t.Errorf("the environment is left in %s (%v)", stored, err)
	}
	s.eventually("the CPUs are free", func() bool { return s.freeCPUs() == 2 })
}

func TestOneFailingRankEndsTheWholeJob(t *testing.T) {
	s := newSite(t, latencyOnly)
	s.runners(3)
	job := s.awaitJob(s.submit(shell(3, `[ $RANK = 1 ] && exit 7; sleep 600`)), client.Failed, "rank 1 exited with status 7")
	if *job.ExitCode != 7 || !strings.Contains(job.Reason, job.Hosts[1]) {
		t.Errorf("%+v", job)
	}
	missing := shell(3, "true")
	missing.Chdir = "/no/such/folder"
	s.awaitJob(s.submit(missing), client.Failed, missing.Chdir)
	s.eventually("the CPUs are free", func() bool { return s.freeCPUs() == 3 })
}

// The input and output are both larger than what the server keeps, and the server restarts in the middle.
func TestAnAttachedReaderGetsEveryByte(t *testing.T) {
	s := newSite(t, latencyOnly)
	s.runners(1)
	sent := make([]byte, 40<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	request := shell(1, "cat")
	request.Stdin, request.Detach = true, new(false)
	id, api := s.submit(request), s.api
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		if err := api.SendInput(t.Context(), id, bytes.NewReader(sent)); err != nil {
			t.Error(err)
		}
	})
	var got bytes.Buffer
	restart, printer := sync.OnceFunc(s.restart), client.Printer{Stdout: &got, Stderr: &got}
	err := api.Logs(t.Context(), id, client.Reading{Follow: true, Attach: true}, func(line client.Output) error {
		if got.Len() > len(sent)/4 {
			restart()
		}
		return printer.Print(line)
	})
	if err != nil || !bytes.Equal(got.Bytes(), sent) {
		t.Fatalf("got %d bytes of %d, or other ones: %v", got.Len(), len(sent), err)
	}
}

func TestStoredOutputKeepsItsStartAndItsEnd(t *testing.T) {
	s := newSite(t, latencyOnly)
	s.runners(1)
	id := s.submit(shell(1, "echo first; head -c 30000000 /dev/zero; echo last"))
	if err := s.api.Logs(t.Context(), id, client.Reading{Follow: true}, (&client.Printer{Stdout: io.Discard, Stderr: io.Discard}).Print); err != nil {
		t.Fatal(err)
	}
	kept := s.send("GET", "/v1/jobs/"+id+"/logs", "").body
	if !strings.HasPrefix(kept, "first\n") || !strings.HasSuffix(kept, "last\n") || !strings.Contains(kept, "of output is missing here") || len(kept) > 20<<20 {
		t.Errorf("%d bytes are kept", len(kept))
	}
}

func TestAJobThatCanNeverFitIsRefusedAndOneThatCannotRunBlocksNoOne(t *testing.T) {
	s := newSite(t, paused)
	s.declare(declarable(1))
	s.awaitJob(s.submit(shell(4, "true")), client.Queued, "no node is runnable")
	s.workers(2)
	s.awaitJob(s.submit(shell(2, "true")), client.Running, "")
	s.awaitJob("1", client.Queued, "no room")
	if got := s.send("POST", "/v1/jobs", `{"command":["true"],"ranks":11}`); got.status != http.StatusConflict || !strings.Contains(got.body, `"never":true`) {
		t.Errorf("%+v", got)
	}
}

func TestTwoGangsThatArriveTogetherRunOneAfterTheOther(t *testing.T) {
	s := newSite(t, paused)
	s.workers(6)
	first, second := s.submit(exclusive(4, "")), s.submit(exclusive(4, ""))
	s.awaitJob(first, client.Running, "")
	if waiting := s.awaitJob(second, client.Queued, "it is next"); waiting.Hosts != nil || s.freeCPUs() != 2 {
		t.Errorf("the second job holds %v, and %d CPUs are free", waiting.Hosts, s.freeCPUs())
	}
	s.cancel(first)
	s.awaitJob(first, client.Cancelled, "cancelled by admin")
	s.awaitJob(second, client.Running, "")
}

func TestNothingTakesWhatIsPromisedToTheHead(t *testing.T) {
	s := newSite(t, paused)
	s.workers(4)
	running := s.submit(exclusive(3, "1h"))
	s.awaitJob(running, client.Running, "")
	head := s.submit(exclusive(4, "1h"))
	if s.awaitJob(head, client.Queued, "it is next").PromisedAt.IsZero() {
		t.Error("the head has no promised start")
	}
	if _, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 1, Reserve: "1m"}); statusOf(err) != http.StatusConflict {
		t.Errorf("a reservation of the free node gave %v", err)
	}
	unlimited, short := s.submit(exclusive(1, "")), s.submit(exclusive(1, "1m"))
	s.awaitJob(short, client.Running, "")
	s.awaitJob(unlimited, client.Queued, "promised to job "+head)
	s.cancel(running)
	s.cancel(short)
	s.awaitJob(head, client.Running, "")
}

func TestJobsShareCPUsButNotWithReservations(t *testing.T) {
	s := newSite(t, paused)
	s.workers(3)
	held := must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 1, Reserve: "1h"}))(t)
	for range 2 {
		if job := s.awaitJob(s.submit(shell(2, "true")), client.Running, ""); slices.Contains(job.Hosts, held.Hosts[0]) {
			t.Errorf("job %s runs on the reserved node", job.ID)
		}
	}
	if matrix := must(s.api.Matrix(t.Context()))(t); len(matrix.Slots) != 2 || matrix.Running != 2 || len(matrix.Slots[1].Jobs[0].CPUs) != 2 {
		t.Errorf("%+v", matrix)
	}
}

func TestALostNodeFailsItsJobAndHoldsItsCPUUntilForgotten(t *testing.T) {
	s := newSite(t, paused, func(c *server.Config) { c.Timers.Loss = 200 * time.Millisecond })
	nodes := s.workers(2)
	id := s.submit(shell(2, "true"))
	s.awaitJob(id, client.Running, "")
	nodes[1].Close()
	s.awaitJob(id, client.Failed, "w1 went down")
	s.eventually("the node that is left is free", func() bool { return s.node("w0").FreeCPUs == 1 })
	if s.restart(); s.node("w1").FreeCPUs != 0 {
		t.Error("the lost node's CPU is not held")
	}
	if err := s.api.Forget(t.Context(), "w1"); err != nil {
		t.Fatal(err)
	}
	must(puppet.Work(t.Context(), s.JoinToken, cluster.Node{Name: "w1", CPUs: 1}))(t)
	s.awaitJob(s.submit(exclusive(1, "")), client.Running, "")
}

func TestTheQueueOutlastsARestartInOrderAndARepeatMakesNoSecondJob(t *testing.T) {
	s := newSite(t, paused)
	s.declare(declarable(1))
	for _, priority := range []int{0, 5, -1, 0} {
		request := shell(1, "true")
		request.Priority = priority
		s.submit(request)
	}
	const body = `{"command":["true"]}`
	first := s.send("POST", "/v1/jobs", body, "Idempotency-Key", `"a"`)
	s.restart()
	if again := s.send("POST", "/v1/jobs", body, "Idempotency-Key", "a"); again.status != http.StatusCreated || again.body != first.body {
		t.Errorf("%+v after %+v", again, first)
	}
	if other := s.send("POST", "/v1/jobs", `{"command":["false"]}`, "Idempotency-Key", "a"); other.status != http.StatusUnprocessableEntity {
		t.Errorf("%+v", other)
	}
	var order []string
	for page := (client.JobList{}); len(order) == 0 || page.Next != ""; {
		page = must(s.api.Jobs(t.Context(), "queued", page.Next, 2))(t)
		for _, job := range page.Jobs {
			order = append(order, job.ID)
		}
	}
	if want := []string{"2", "1", "4", "5", "3"}; !slices.Equal(order, want) {
		t.Errorf("the queue is %v, want %v", order, want)
	}
}

func TestAWrongJobNamesItsField(t *testing.T) {
	s := newSite(t, paused)
	s.declare(declarable(1))
	for fields, want := range map[string]string{
		`"command":[]`:                                  "command",
		`"command":"ls"`:                                "command",
		`"command":["a\u0000"]`:                         "command",
		`"command":["a"],"name":"two\nlines"`:           "name",
		`"command":["a"],"time_limit":"soon"`:           "time_limit",
		`"command":["a"],"time_limit":"-1s"`:            "time_limit",
		`"command":["a"],"cosched":"fair"`:              "cosched",
		`"command":["a"],"chdir":"here"`:                "chdir",
		`"command":["a"],"env":{"A=B":"c"}`:             "env",
		`"command":["a"],"env":["A"]`:                   "env",
		`"command":["a"],"reserve":"1h"`:                "reserve",
		`"command":["a"],"budget":"1m"`:                 "budget",
		`"command":["a"],"ranks":-1`:                    "ranks",
		`"command":["a"],"priority":100000`:             "priority",
		`"command":["a"],"include":["nowhere"]`:         "include",
		`"command":["a"],"traffic":[{"src":0,"dst":1}]`: "traffic/0/bytes",
	} {
		if got := s.send("POST", "/v1/jobs", "{"+fields+"}"); got.status != http.StatusUnprocessableEntity || !strings.Contains(got.body, `"#/`+want) {
			t.Errorf("%s: %d %s", fields, got.status, got.body)
		}
	}
}

func TestAListLeavesOutAHugeCommand(t *testing.T) {
	s := newSite(t, paused)
	s.declare(declarable(1))
	s.submit(shell(1, "true"))
	huge := s.submit(shell(1, strings.Repeat("#", 1<<20)))
	listed := must(s.api.Jobs(t.Context(), "", "", 10))(t).Jobs
	if len(listed) != 2 || listed[0].Command != nil || listed[1].Command == nil || must(s.api.Job(t.Context(), huge))(t).Command == nil {
		t.Error("the huge command should be in its job alone, and the other in the list too")
	}
}
