package server_test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/migrations"
	"github.com/huddle-sched/huddle/server"
	"github.com/huddle-sched/huddle/server/store"
)

var keepFixture = flag.Bool("keep-fixture", false, "write the present schema's fixture: go test ./server -run Fixture -keep-fixture")

// Each fixture is a backup of a throwaway cluster, as a release wrote it. It never changes once that is out.
func TestEveryFixtureOpens(t *testing.T) {
	if *keepFixture {
		writeFixture(t)
	}
	fixtures := must(filepath.Glob("testdata/schema-*.sql"))(t)
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, path := range fixtures {
		t.Run(path, func(t *testing.T) {
			backup := bytes.NewReader(pack(string(must(os.ReadFile(path))(t))))
			checkFixture(newSite(t, func(c *server.Config) {
				must(server.Restore(t.Context(), *c, backup, server.Restoring{KeepQueue: true}))(t)
			}))
		})
	}
}

func checkFixture(s *site) {
	ctx := s.Context()
	for path, want := range map[string]string{
		"/v1/nodes/n1": `"draining":true`, "/v1/cluster": `"bandwidth_mbps"`, "/v1/tokens": `"name":"ada"`,
		"/v1/history/events": `"node_drained"`, "/v1/history/audit": `"caller":"admin"`,
		"/v1/jobs/1": `"state":"succeeded"`, "/v1/jobs/1/logs": "hello", "/v1/jobs/1/traffic": `"bytes":1000`,
		"/v1/jobs/2": `"state":"running"`, "/v1/jobs/3": `"state":"queued"`, "/v1/matrix": `"id":"2"`,
		"/v1/transfers/" + must(s.api.Transfers(ctx))(s)[0].ID:     `"src":"a"`,
		"/v1/simulations/" + must(s.api.Simulations(ctx))(s)[0].ID: `"makespan"`,
	} {
		if got := s.send("GET", path, ""); !strings.Contains(got.body, want) {
			s.Errorf("%s lacks %s: %s", path, want, got.body)
		}
	}
	if id := s.submit(shell(1, "true")); id != "4" {
		s.Errorf("the next job is %s", id)
	}
}

var emptyTable = regexp.MustCompile(`COPY (\S+) .*\n\\\.`)

func writeFixture(t *testing.T) {
	database, ctx := newDatabase(t), t.Context()
	s := newSite(t, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.runners(3)
	s.token("ada", client.Submit)
	ended := s.awaitJob(s.submit(shell(2, "echo hello")), client.Succeeded, "")
	direct := must(store.Open(database.URL(), ""))(t)
	defer direct.Close()
	epoch := must(strconv.ParseInt(s.send("GET", "/healthz", "").header.Get("Huddle-Epoch"), 10, 64))(t)
	if err := direct.Commit(ctx, epoch, store.RecordTraffic(store.Job{ID: 1, Answer: ended}, []client.Flow{{Src: 0, Dst: 1, Bytes: 1000}})); err != nil {
		t.Fatal(err)
	}
	must(s.api.Drain(ctx, "n1"))(t)
	s.reserve(1, "1h")
	running, queued := shell(1, "sleep 600"), shell(3, "cat")
	queued.Env, queued.Stdin = client.Environment{"GREETING": "hello"}, true
	s.awaitJob(s.submit(running), client.Running, "")
	defer func() {
		s.cancel("2")
		s.awaitJob("2", client.Cancelled, "")
	}()
	if err := s.api.SendInput(ctx, s.submit(queued), strings.NewReader("input")); err != nil {
		t.Fatal(err)
	}
	transfer := must(s.api.SubmitTransfer(ctx, client.TransferRequest{BandwidthMbps: 100, Transfers: []client.TransferRow{{Src: "a", Dst: "b", Bytes: 1000}}}))(t)
	must(s.api.AwaitTransfer(ctx, transfer.ID, time.Minute))(t)
	s.awaitSimulation(must(s.api.Simulate(ctx, client.SimulationRequest{Pattern: []string{"ring"}, Ranks: 2, Steps: 1}))(t).ID, client.Succeeded)
	s.workers(1)
	if err := s.api.RevokeNode(ctx, "w0"); err != nil {
		t.Fatal(err)
	}
	var dump string
	s.eventually("every table has data", func() bool {
		time.Sleep(time.Second) // History is written only every so often.
		dump = s.dump()
		return !emptyTable.MatchString(dump)
	})
	// Older releases of psql do not know these guards.
	dump = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAllString(dump, "")
	steps := must(fs.Glob(migrations.Files, "*.sql"))(t)
	if err := os.WriteFile(fmt.Sprintf("testdata/schema-%d.sql", len(steps)), []byte(dump), 0o644); err != nil {
		t.Fatal(err)
	}
}
