package server_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/puppet"
	"github.com/huddle-sched/huddle/server"
	"github.com/huddle-sched/huddle/server/authority"
	"github.com/huddle-sched/huddle/server/store"
)

// leastRoles has every route. An empty role needs no token.
var leastRoles = map[client.Role]string{
	"": `GET /healthz, GET /readyz`,
	client.Read: `GET /metrics, GET /v1/checkup, GET /v1/cluster, GET /v1/discovery, GET /v1/events, GET /v1/matrix, GET /v1/patterns,
		GET /v1/nodes, GET /v1/nodes/{name}, GET /v1/history/events, GET /v1/history/links/{name}, GET /v1/history/nodes/{name},
		GET /v1/jobs, GET /v1/jobs/{id}, GET /v1/jobs/{id}/traffic, POST /v1/placements, GET /v1/placements, GET /v1/placements/{id},
		GET /v1/launch-formats, POST /v1/launch-files, GET /v1/session, POST /v1/session, DELETE /v1/session,
		GET /v1/transfers, GET /v1/transfers/{id}, GET /v1/simulations, GET /v1/simulations/{id}`,
	client.Submit: `POST /v1/jobs, DELETE /v1/jobs/{id}, GET /v1/jobs/{id}/logs, POST /v1/jobs/{id}/input,
		DELETE /v1/placements/{id}, POST /v1/placements/{id}/renew,
		POST /v1/transfers, DELETE /v1/transfers/{id}, POST /v1/simulations, DELETE /v1/simulations/{id}`,
	client.Admin: `PUT /v1/cluster, PUT /v1/discovery, POST /v1/discovery/restart, GET /v1/history/audit,
		DELETE /v1/nodes/{name}, POST /v1/nodes/{name}/drain, POST /v1/nodes/{name}/resume, POST /v1/nodes/{name}/revoke,
		GET /v1/tokens, POST /v1/tokens, DELETE /v1/tokens/{name}, POST /v1/tokens/{name}/rotate`,
}

func (s *site) token(name string, role client.Role) string {
	s.Helper()
	return must(s.api.CreateToken(s.Context(), client.Caller{Name: name, Role: role}))(s).Token
}

func (s *site) as(name string, role client.Role) *client.Client {
	s.Helper()
	return must(client.New(s.token(name, role), ""))(s)
}

// routes lists what the OpenAPI document has, as "GET /path".
func (s *site) routes() (routes []string) {
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(s.send("GET", "/openapi.json", "").body), &document); err != nil {
		s.Fatal(err)
	}
	for path, methods := range document.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	return routes
}

// status does not wait for the body, which may be a stream.
func (s *site) status(method, path, token string) int {
	request := must(http.NewRequestWithContext(s.Context(), method, s.URL+path, nil))(s)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	s := newSite(t, paused)
	tokens := map[client.Role]string{"": "", client.Join: s.JoinToken, client.Read: s.token("r", client.Read), client.Submit: s.token("s", client.Submit), client.Admin: s.AdminToken}
	rank := []client.Role{"", client.Read, client.Submit, client.Admin}
	unlisted := s.routes()
	for least, routes := range leastRoles {
		for _, route := range regexp.MustCompile(`,\s+`).Split(routes, -1) {
			if !slices.Contains(unlisted, route) {
				t.Errorf("%s is not in the OpenAPI document", route)
			}
			unlisted = slices.DeleteFunc(unlisted, func(other string) bool { return other == route })
			method, path, _ := strings.Cut(strings.NewReplacer("{id}", "0", "{name}", "none").Replace(route), " ")
			for role, token := range tokens {
				want := map[bool]int{true: http.StatusUnauthorized, false: http.StatusForbidden}[role == ""]
				allowed := least == "" || slices.Index(rank, role) >= slices.Index(rank, least)
				got := s.status(method, path, token)
				if refused := got == http.StatusUnauthorized || got == http.StatusForbidden; got >= 500 || allowed == refused || refused && got != want {
					t.Errorf("%s as %q gives %d", route, role, got)
				}
			}
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("these routes have no role in the table: %v", unlisted)
	}
}

func TestASubmitterHasOnlyItsOwn(t *testing.T) {
	s, ctx := newSite(t, paused), t.Context()
	s.declare(declarable(1))
	owner, other, reader := s.as("owner", client.Submit), s.as("other", client.Submit), s.as("reader", client.Read)
	id := must(owner.Submit(ctx, shell(1, "true")))(t).ID
	held := must(owner.Place(ctx, client.PlacementRequest{Ranks: 1, Reserve: "1h"}))(t).ID
	errorOf := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"get a job":           errorOf(other.Job(ctx, id)),
		"cancel a job":        errorOf(other.Cancel(ctx, id)),
		"read its traffic":    errorOf(other.JobTraffic(ctx, id)),
		"read its output":     other.Logs(ctx, id, client.Reading{}, nil),
		"send it input":       other.SendInput(ctx, id, strings.NewReader("x")),
		"get a reservation":   errorOf(other.Reservation(ctx, held)),
		"renew it":            errorOf(other.Renew(ctx, held, client.Renewal{})),
		"release it":          other.Release(ctx, held),
		"reserve as a reader": errorOf(reader.Place(ctx, client.PlacementRequest{Ranks: 1, Reserve: "1h"})),
	} {
		if statusOf(err) != http.StatusForbidden {
			t.Errorf("%s: %v", what, err)
		}
	}
	if len(must(other.Jobs(ctx, "", "", 10))(t).Jobs)+len(must(other.Reservations(ctx))(t)) > 0 {
		t.Error("another submitter's lists are not empty")
	}
	if seen := must(reader.Jobs(ctx, "", "", 10))(t).Jobs; len(seen) != 1 || seen[0].Command != nil {
		t.Errorf("a reader sees %+v", seen)
	}
	urgent := shell(1, "true")
	urgent.Priority = 1
	if _, err := owner.Submit(ctx, urgent); statusOf(err) != http.StatusUnprocessableEntity {
		t.Errorf("a submitter's priority of 1 gave %v", err)
	}
	if job := must(owner.Cancel(ctx, id))(t); job.State != client.Cancelled {
		t.Errorf("%+v", job)
	}
}

func TestARevokedTokenLosesItsStreamsAndChangesAreAudited(t *testing.T) {
	s := newSite(t, paused)
	watcher, watching, ended := s.as("watcher", client.Read), make(chan struct{}, 1), make(chan error)
	go func() { ended <- watcher.Watch(t.Context(), func(string, []byte) { watching <- struct{}{} }) }()
	<-watching
	if err := s.api.RevokeToken(t.Context(), "watcher"); err != nil {
		t.Fatal(err)
	}
	if <-ended == nil {
		t.Error("the stream ended as if all were well")
	}
	s.restart()
	if _, err := watcher.Nodes(t.Context()); statusOf(err) != http.StatusUnauthorized {
		t.Errorf("a revoked token gives %v", err)
	}
	var trail []string
	for _, change := range must(s.api.Changes(t.Context()))(t) {
		trail = append(trail, change.Caller+" "+change.Action+" "+change.Subject)
	}
	if want := []string{"admin revoke-token watcher", "admin create-token watcher"}; !slices.Equal(trail, want) {
		t.Errorf("the trail is %q, want %q", trail, want)
	}
	for _, wrong := range []client.Caller{{Name: "admin", Role: client.Read}, {Name: "a b", Role: client.Read}, {Name: "a", Role: client.Join}, {Name: "a", Role: client.Submit, User: "root"}} {
		if _, err := s.api.CreateToken(t.Context(), wrong); statusOf(err)/100 != 4 {
			t.Errorf("%+v gives %v", wrong, err)
		}
	}
}

func TestACookieStandsForItsTokenOnItsOwnSiteOnly(t *testing.T) {
	s := newSite(t, paused)
	secret := s.token("browser", client.Admin)
	cookie := must(must(client.New(secret, ""))(t).SignIn(t.Context()))(t)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, secret[strings.LastIndex(secret, ".")+1:]) {
		t.Errorf("%v", cookie)
	}
	with := func(value, site string) int {
		return s.send("POST", "/v1/discovery/restart", "", "Authorization", "", "Cookie", cookie.Name+"="+value, "Sec-Fetch-Site", site).status
	}
	got := []int{with(cookie.Value, "same-origin"), with(cookie.Value, "same-site"), with(cookie.Value[:len(cookie.Value)-4]+"AAAA", "same-origin")}
	must(s.api.RotateToken(t.Context(), "browser"))(t)
	if got, want := append(got, with(cookie.Value, "same-origin")), []int{200, 403, 401, 401}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRotatingTheJoinTokenKeepsNodesAndRevokingANodeShutsItOut(t *testing.T) {
	s := newSite(t, latencyOnly)
	agents := s.runners(3)
	names := slices.Sorted(maps.Keys(agents))
	rotated := must(s.api.RotateToken(t.Context(), "join"))(t).Token
	if _, err := puppet.Join(t.Context(), s.JoinToken, cluster.Node{Name: "late", CPUs: 1}); !errors.Is(err, protocol.ErrWrongToken) || s.file(server.JoinTokenFile) != rotated+"\n" {
		t.Errorf("the old join token gives %v, or is still in the file", err)
	}
	before := must(puppet.Join(t.Context(), rotated, cluster.Node{Name: "before", CPUs: 1}))(t)
	before.Close()
	if err := s.api.RevokeNode(t.Context(), names[0]); err != nil {
		t.Fatal(err)
	}
	if err := agents[names[0]].ended(); err == nil || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("the revoked probe ended with %v", err)
	}
	s.awaitJob(s.submit(shell(2, "true")), client.Succeeded, "")
	after := must(puppet.Join(t.Context(), rotated, cluster.Node{Name: "after", CPUs: 1}))(t)
	if after.Close(); slices.Equal(before.Welcome.TestKey, after.Welcome.TestKey) {
		t.Error("the revoked node still has the members' key")
	}
}

func TestCertificatesRenewByThemselves(t *testing.T) {
	database := newDatabase(t)
	s := newSite(t, paused, func(c *server.Config) { c.DatabaseURL = database.URL() })
	secrets := must(store.Open(database.URL(), "test"))(t)
	defer secrets.Close()
	ca := must(authority.Load(must(secrets.KeepSecret(t.Context(), "authority", []byte{}))(t)))(t)
	node := cluster.Node{Name: "n1", CPUs: 1}
	p := must(puppet.Join(t.Context(), s.JoinToken, node))(t)
	p.Close()
	greet := func(age time.Duration) (protocol.Welcome, error) {
		p.Certificate = must(ca.CertifyNode(p.Key.Public().(ed25519.PublicKey), time.Now().Add(-age)))(t)
		conn, err := p.Connect(t.Context(), p.Cluster.Servers[0])
		if err != nil {
			return protocol.Welcome{}, err
		}
		defer conn.Close()
		return conn.Greet(t.Context(), protocol.Hello{Instance: puppet.Instance, TestAddress: "127.0.0.1:1", Node: node})
	}
	const day = 24 * time.Hour
	if must(greet(day))(t).Certificate != nil {
		t.Error("a new certificate was renewed")
	}
	if renewed := must(x509.ParseCertificate(must(greet(100 * day))(t).Certificate))(t); time.Until(renewed.NotAfter) < 364*day {
		t.Errorf("the renewed certificate ends at %v", renewed.NotAfter)
	}
	if _, err := greet(400 * day); !errors.Is(err, protocol.ErrExpired) {
		t.Errorf("an expired certificate gives %v", err)
	}
}

func TestOneNodeCannotSpeakForAnothersJob(t *testing.T) {
	s := newSite(t, paused)
	holder := must(puppet.JoinWith(t.Context(), s.JoinToken, protocol.Hello{Node: cluster.Node{Name: "holder", CPUs: 1}, RunAs: protocol.RunAsSelf}))(t)
	defer holder.Close()
	_ = holder.Write(protocol.Result{Report: &protocol.Report{}})
	request := shell(1, "cat")
	request.Stdin = true
	id := s.submit(request)
	var task protocol.Task
	for task.Orders == nil || len(task.Orders.Launches) == 0 {
		if err := holder.Read(t.Context(), &task); err != nil {
			t.Fatal(err)
		}
	}
	launch, stranger := task.Orders.Launches[0].ID, s.workers(1)[0]
	_ = stranger.Write(protocol.Result{Report: &protocol.Report{Launches: []protocol.Status{{ID: launch, Phase: protocol.Ended, Failure: "forged"}}}})
	streams := stranger.Streams(stranger.Cluster.Servers[0])
	_, outputErr := streams.SendOutput(t.Context(), launch, 0, protocol.Frame{Data: []byte("forged")}.Append(nil))
	if _, inputErr := streams.FetchInput(t.Context(), launch, 0); !errors.Is(outputErr, protocol.ErrUnwanted) || !errors.Is(inputErr, protocol.ErrUnwanted) {
		t.Errorf("the stranger's output gives %v, and its input %v", outputErr, inputErr)
	}
	_ = holder.Write(protocol.Result{Report: &protocol.Report{Launches: []protocol.Status{{ID: launch, Phase: protocol.Prepared}}}})
	s.awaitJob(id, client.Running, "")
}
