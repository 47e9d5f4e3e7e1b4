package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
)

func TestEveryRouteButHealthRefusesAWrongToken(t *testing.T) {
	s := newSite(t)
	var description struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(s.send("GET", "/openapi.json", "", "Authorization", "").body), &description); err != nil || len(description.Paths) < 15 {
		t.Fatalf("%v; the OpenAPI document has %d paths", err, len(description.Paths))
	}
	forged := must(token.Parse(s.AdminToken))(t)
	forged.Secret = "guess"
	for path, methods := range description.Paths {
		for method := range methods {
			for shown, want := range map[string]int{"": 401, "Bearer nonsense": 401, "Bearer " + forged.Encode(): 401, "Bearer " + s.JoinToken: 403} {
				if path == "/healthz" || path == "/readyz" {
					want = http.StatusOK
				}
				got := s.send(strings.ToUpper(method), regexp.MustCompile(`\{.*\}`).ReplaceAllString(path, "x"), "", "Authorization", shown)
				if got.status != want || (want != http.StatusOK && got.header.Get("Content-Type") != "application/problem+json") {
					t.Errorf("%s %s with %.14q: %d %s, want %d", method, path, shown, got.status, got.header.Get("Content-Type"), want)
				}
			}
		}
	}
	if got := s.send("GET", "/probe/v1/connect", ""); got.status != http.StatusUnauthorized {
		t.Errorf("a connection without a node's certificate got %d", got.status)
	}
}

func TestSecretsAreInPrivateFilesAndOutlastARestart(t *testing.T) {
	s := newSite(t)
	before := []string{s.AdminToken, s.JoinToken}
	s.restart()
	for i, name := range []string{server.AdminTokenFile, server.JoinTokenFile} {
		path := filepath.Join(s.config.DataDir, name)
		if mode := must(os.Stat(path))(t).Mode().Perm(); mode != 0o600 || string(must(os.ReadFile(path))(t)) != before[i]+"\n" {
			t.Errorf("%s has mode %o, or another token", name, mode)
		}
	}
	second := s.config
	second.Listen = "127.0.0.1:0"
	if _, err := server.Start(t.Context(), second); err == nil || !strings.Contains(err.Error(), "another huddle is using") {
		t.Errorf("a second server on the directory: %v", err)
	}
}

func TestAMalformedRequestNamesItsField(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1))
	for _, c := range []struct{ call, body, want string }{
		{"POST /v1/placements", `{"ranks":"8"}`, "ranks: must be a whole number"},
		{"POST /v1/placements", `{"ranks":-1}`, "ranks: must be from 1"},
		{"POST /v1/placements", `{"ranks":1e99}`, "ranks"},
		{"POST /v1/placements", `{}`, "ranks: give the number"},
		{"POST /v1/placements", `{"rank":8}`, "rank: there is no such field"},
		{"POST /v1/placements", `{"ranks":8,}`, "offset 10"},
		{"POST /v1/placements", `{"ranks":8} {}`, "after top-level value"},
		{"POST /v1/placements", `{"ranks":8,"ranks":9}`, "duplicate"},
		{"POST /v1/placements", `{"traffic":[{"src":0,"dst":"1"}]}`, "traffic[0].dst: must be"},
		{"POST /v1/placements", `[8]`, "must be a JSON object"},
		{"POST /v1/placements", `{"ranks":8,"pattern":"rnig"}`, "pattern: "},
		{"POST /v1/placements", `{"pattern":"ring","traffic":[{"src":0,"dst":1,"bytes":1}]}`, "not both"},
		{"POST /v1/placements", `{"traffic":[{"src":0,"dst":1,"bytes":1},{"src":0,"dst":1,"bytes":-1}]}`, "traffic[1].bytes"},
		{"POST /v1/placements", `{"traffic":[{"src":0,"dst":2147483647,"bytes":1}]}`, "traffic[0].dst"},
		{"POST /v1/placements", `{"traffic":[{"src":0,"bytes":1}]}`, "traffic[0].dst"},
		{"POST /v1/placements", `{"ranks":2,"traffic":[{"src":0,"dst":5,"bytes":1}]}`, "ranks: "},
		{"POST /v1/placements", `{"traffic_text":"src,dst,bytes\n0,1,many"}`, "line 2"},
		{"POST /v1/placements", `{"ranks":2,"memory_per_rank":"lots"}`, "memory_per_rank: "},
		{"POST /v1/placements", `{"ranks":2,"budget":"1h"}`, "budget: must be from"},
		{"POST /v1/placements", `{"ranks":2,"reserve":"soon"}`, "reserve: "},
		{"POST /v1/placements", `{"ranks":2,"objective":"fast"}`, "objective: "},
		{"POST /v1/placements", `{"ranks":2,"cpus_per_rank":-2}`, "cpus_per_rank: "},
		{"POST /v1/placements", `{"ranks":2,"include":["nowhere"]}`, "include"},
		{"PUT /v1/cluster", `{"nodes":[{"name":"a","cpus":1},{"name":"a","cpus":1}]}`, "nodes[1].name"},
		{"PUT /v1/cluster", `{"nodes":[{"name":"a","cpu":1}]}`, "cpu"},
		{"PUT /v1/discovery", `{"mode":"loud"}`, "mode: "},
		{"GET /v1/nodes?limit=1001", "", "limit: "},
		{"GET /v1/history/nodes/n0?since=yesterday", "", "since: "},
		{"GET /v1/history/events?cursor=x", "", "cursor: "},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		got := s.send(method, path, c.body)
		var problem client.Problem
		if err := json.Unmarshal([]byte(got.body), &problem); err != nil || !problem.IsBadInput() || problem.Status != got.status || !strings.Contains(problem.Detail, c.want) {
			t.Errorf("%s %s: %d %s, want %q", c.call, c.body, got.status, got.body, c.want)
		}
	}
	if got := len(s.cluster().Nodes); got != 8 {
		t.Errorf("%d nodes are left of the declaration", got)
	}
}

func TestNodesComeInPages(t *testing.T) {
	s := newSite(t)
	var declared cluster.Cluster
	var want, got []string
	for i := range 2500 {
		want = append(want, fmt.Sprint("n", i))
		declared.Nodes = append(declared.Nodes, cluster.Node{Name: fmt.Sprint("n", 2499-i), CPUs: 2})
	}
	s.declare(declared)
	for _, node := range must(s.api.Nodes(t.Context()))(t) {
		if got = append(got, node.Name); node.State != client.Declared || node.FreeCPUs != 2 || node.Runnable {
			t.Fatalf("%+v", node)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d names, or in another order", len(got))
	}
}

func TestAnyNameCanBeDrainedResumedAndForgotten(t *testing.T) {
	s := newSite(t)
	odd := `<b>a/b?c%'";--`
	s.declare(cluster.Cluster{Nodes: []cluster.Node{{Name: odd, CPUs: 4}, {Name: "plain", CPUs: 1}}})
	must(s.api.Drain(t.Context(), odd))(t)
	s.restart()
	_, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 2})
	if !s.node(odd).Draining || statusOf(err) != http.StatusConflict || !strings.Contains(err.Error(), "draining") {
		t.Errorf("a drained node after a restart: %v", err)
	}
	must(s.api.Resume(t.Context(), odd))(t)
	must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 2}))(t)
	if err := s.api.Forget(t.Context(), odd); err != nil || len(s.cluster().Nodes) != 1 {
		t.Errorf("%v, with %v left", err, s.cluster().Nodes)
	}
	if _, err := s.api.Drain(t.Context(), odd); statusOf(err) != http.StatusNotFound {
		t.Errorf("draining a forgotten node: %v", err)
	}
}

func TestEventsAreStreamed(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1))
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/v1/events", nil))(t)
	request.Header.Set("Authorization", "Bearer "+s.AdminToken)
	stream, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	must(s.api.Drain(t.Context(), "n3"))(t)
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), `"kind":"node_drained","subject":"n3"`) {
			return
		}
	}
	t.Error("the stream ended without the event")
}
