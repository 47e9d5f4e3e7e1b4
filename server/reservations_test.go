package server_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/emunet"
)

func (s *site) freeCPUs() (free int) {
	s.Helper()
	for _, node := range must(s.api.Nodes(s.Context()))(s) {
		free += node.FreeCPUs
	}
	return free
}

func (s *site) reserve(ranks int, term string) client.Placement {
	s.Helper()
	return must(s.api.Place(s.Context(), client.PlacementRequest{Ranks: ranks, Pattern: "ring", Reserve: term}))(s)
}

func TestAPlacementAloneHoldsNothing(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1))
	answer := must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 8, Pattern: "ring"}))(t)
	if answer.ID != "" || s.freeCPUs() != 8 || answer.Gain < 1.9 || answer.Cost.Time >= answer.Baseline.Time || answer.LowerBound.Time > answer.Cost.Time {
		t.Errorf("%+v, with %d CPUs free", answer, s.freeCPUs())
	}
}

func TestConcurrentCallersFillTheClusterExactly(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(12))
	var mu sync.Mutex
	used, refused := map[string]int{}, 0
	var callers sync.WaitGroup
	for range 40 {
		callers.Go(func() {
			answer, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 3, Pattern: "ring", Reserve: "10m"})
			mu.Lock()
			defer mu.Unlock()
			if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status == http.StatusConflict && !problem.Refusal.Never {
				refused++
			} else if err != nil {
				t.Error(err)
			}
			for _, host := range answer.Hosts {
				used[host]++
			}
		})
	}
	callers.Wait()
	for host, ranks := range used {
		if ranks != 12 {
			t.Errorf("%s was given %d ranks, and has 12 CPUs", host, ranks)
		}
	}
	if s.restart(); refused != 8 || len(used) != 8 || s.freeCPUs() != 0 || len(must(s.api.Reservations(t.Context()))(t)) != 32 {
		t.Errorf("%d were refused, want 8; %d CPUs are free after a restart", refused, s.freeCPUs())
	}
}

func TestAReservationIsRenewedReleasedOrExpires(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1))
	kept, released, brief := s.reserve(2, "5s"), s.reserve(2, "1h"), s.reserve(4, "1h")
	renewed := must(s.api.Renew(t.Context(), kept.ID, client.Renewal{Reserve: "2h"}))(t)
	must(s.api.Renew(t.Context(), brief.ID, client.Renewal{Reserve: "200ms"}))(t)
	if err := s.api.Release(t.Context(), released.ID); err != nil || time.Until(renewed.ExpiresAt) < time.Hour {
		t.Fatalf("%v; renewed until %v", err, renewed.ExpiresAt)
	}
	s.eventually("the brief one expires", func() bool { return s.freeCPUs() == 6 })
	s.restart()
	back := must(s.api.Renew(t.Context(), kept.ID, client.Renewal{}))(t)
	if !slices.Equal(back.Hosts, kept.Hosts) || time.Until(back.ExpiresAt) < time.Hour || s.freeCPUs() != 6 {
		t.Errorf("after a restart: %+v, and %d CPUs free", back, s.freeCPUs())
	}
	for _, id := range []string{released.ID, brief.ID} {
		if _, err := s.api.Renew(t.Context(), id, client.Renewal{}); statusOf(err) != http.StatusNotFound {
			t.Errorf("renewing one that has ended: %v", err)
		}
	}
}

func TestMemoryIsReservedToo(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(8))
	request := client.PlacementRequest{Ranks: 8, MemoryPerRank: "10GiB", Reserve: "1m"}
	must(s.api.Place(t.Context(), request))(t)
	request.Ranks = 1
	_, err := s.api.Place(t.Context(), request)
	problem, _ := errors.AsType[*client.Problem](err)
	if problem == nil || problem.Refusal.Never || !slices.Equal(problem.Refusal.Shortfalls, []client.Shortfall{{Need: "memory", Nodes: 8}}) {
		t.Errorf("%v", err)
	}
}

func TestASecondJobAvoidsTheUplinksOfTheFirst(t *testing.T) {
	s := newSite(t)
	s.declare(withCPUs(emunet.Racks([]int{2, 2, 2, 2}, 400, 100, 1), 2))
	racks := racksOf(s.cluster())
	used := map[string]int{}
	for job := range 2 {
		answer := must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 4, RanksPerNode: 1, Pattern: "ring", Reserve: "1m"}))(t)
		for _, host := range answer.Hosts {
			if other, taken := used[racks[host]]; taken && other != job {
				t.Errorf("both jobs cross the uplink of %s, though two racks were idle", racks[host])
			}
			used[racks[host]] = job
		}
	}
}

func TestARepeatedRequestGetsTheFirstReservation(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1))
	idOf := func(key string) string {
		var answer client.Placement
		if err := json.Unmarshal([]byte(s.send("POST", "/v1/placements", `{"ranks":2,"reserve":"1h"}`, "Idempotency-Key", key).body), &answer); err != nil {
			t.Fatal(err)
		}
		return answer.ID
	}
	first := idOf(`"train-1"`)
	s.restart()
	if first == "" || idOf("train-1") != first || idOf("train-2") == first || s.freeCPUs() != 4 {
		t.Errorf("%d CPUs are free after two different keys", s.freeCPUs())
	}
	if got := s.send("POST", "/v1/placements", `{"ranks":3,"reserve":"1h"}`, "Idempotency-Key", "train-1"); got.status != http.StatusUnprocessableEntity {
		t.Errorf("the same key with another body: %d %s", got.status, got.body)
	}
}

func TestNothingAcknowledgedIsLostWhenTheDatabaseIsKilled(t *testing.T) {
	s := newSite(t)
	s.declare(declarable(1000))
	var acknowledged []string
	for attempt := 0; len(acknowledged) < 20; attempt++ {
		if attempt == 10 {
			pidFile := must(os.ReadFile(filepath.Join(s.config.DataDir, "postgres/data/postmaster.pid")))(t)
			if err := syscall.Kill(must(strconv.Atoi(strings.Fields(string(pidFile))[0]))(t), syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			s.eventually("the server misses its database", func() bool { return s.send("GET", "/readyz", "").status != http.StatusOK })
			must(s.api.Place(t.Context(), client.PlacementRequest{Ranks: 2}))(t)
		}
		answer, err := s.api.Place(t.Context(), client.PlacementRequest{Ranks: 1, Reserve: "1h"})
		if err == nil {
			acknowledged = append(acknowledged, answer.ID)
		} else if time.Sleep(50 * time.Millisecond); statusOf(err) != http.StatusServiceUnavailable || attempt > 2000 {
			t.Fatal(err)
		}
	}
	s.eventually("the failed attempts hold nothing", func() bool { return s.freeCPUs() == 8000-20 })
	s.restart()
	var stored []string
	for _, held := range must(s.api.Reservations(t.Context()))(t) {
		stored = append(stored, held.ID)
	}
	if slices.Sort(acknowledged); !slices.Equal(stored, acknowledged) {
		t.Errorf("stored %v, acknowledged %v", stored, acknowledged)
	}
}
