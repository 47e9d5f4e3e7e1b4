package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/emunet"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
	"github.com/huddle-sched/huddle/server/store"
)

func newDatabase(t *testing.T) *postgres.Server {
	database := must(postgres.Start(t.Context(), postgres.Config{Dir: t.TempDir(), Throwaway: true, Log: quiet}))(t)
	t.Cleanup(database.Stop)
	return database
}

func (s *site) file(name string) string {
	s.Helper()
	return string(must(os.ReadFile(filepath.Join(s.config.DataDir, name)))(s))
}

func (s *site) leads() bool { return s.send("GET", "/healthz", "").header.Get("Huddle-Epoch") != "" }

func TestAnyServerAnswersAndProbesAndClientsMoveOver(t *testing.T) {
	database := newDatabase(t)
	shared := func(c *server.Config) { c.DatabaseURL = database.URL() }
	first, second := newSite(t, latencyOnly, shared), newSite(t, latencyOnly, shared)
	if !first.leads() || second.leads() {
		t.Fatal("the first server should lead, and it alone")
	}
	// The probes join through the follower, and the client knows of both servers.
	second.populate(emunet.Racks([]int{2}, 400, 100, 1))
	held := must(second.api.Place(t.Context(), client.PlacementRequest{Ranks: 1, Reserve: "1h"}))(t)
	first.eventually("the leader's token names both servers", func() bool {
		return len(must(token.Parse(first.file(server.AdminTokenFile)))(t).Servers) == 2
	})
	api := must(client.New(first.file(server.AdminTokenFile), ""))(t)
	must(api.Reservation(t.Context(), held.ID))(t)

	if err := first.stop(); err != nil {
		t.Fatal(err)
	}
	must(api.Reservation(t.Context(), held.ID))(t)
	for _, node := range must(api.Nodes(t.Context()))(t) {
		second.awaitState(node.Name, client.Alive)
	}
	if first.start(); first.leads() || first.send("GET", "/v1/placements/"+held.ID, "").status != http.StatusOK {
		t.Error("the old leader should come back as a follower that answers")
	}
}

func TestADeposedServerCommitsNothingInItsOldEpoch(t *testing.T) {
	database := newDatabase(t)
	s := newSite(t, func(c *server.Config) { c.DatabaseURL = database.URL() })
	s.declare(declarable(1))
	// Under the server's own id, the lease can be taken before it runs out.
	rival := must(store.Open(database.URL(), s.file("server.id")))(t)
	defer rival.Close()
	must(rival.TakeLease(t.Context(), 0))(t)
	if got := s.send("POST", "/v1/placements", `{"ranks":1,"reserve":"1h"}`); got.status == http.StatusOK && s.freeCPUs() != 7 {
		t.Errorf("a reservation was acknowledged, and is not held: %s", got.body)
	} else if got.status != http.StatusOK && len(must(rival.Reservations(t.Context()))(t)) > 0 {
		t.Error("the deposed server stored a reservation")
	}
	s.eventually("the server takes the free lease again", func() bool {
		_, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 1, Reserve: "1h"})
		return err == nil
	})
}
