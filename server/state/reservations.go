package state

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/placer"
	"github.com/huddle-sched/huddle/server/store"
)

// StillStoring answers a repeat that has caught up with the first request. Clients try a 503 again.
func StillStoring() error {
	return client.NewProblem(http.StatusServiceUnavailable, "the first request with this Idempotency-Key is still being stored; try again")
}

// Place plans a job on the latest snapshot, and holds its resources if it asks for that.
func (s *State) Place(ctx context.Context, job placer.Job, caller client.Caller, repeat store.Idempotency) (client.Placement, error) {
	if job.Reserve > 0 {
		return s.reserve(ctx, job, caller.Name, repeat)
	}
	answer, _, err := placer.Place(ctx, s.snapshot.Load().poolFor(job.Request.PerRank), job)
	return answer, err
}

// reserve plans in turn, against the reservations still being written, and waits for the disk out of turn.
func (s *State) reserve(ctx context.Context, job placer.Job, owner string, repeat store.Idempotency) (client.Placement, error) {
	// Each attempt that fails takes memory until the database is back.
	if err := s.config.Store.Away(); err != nil {
		return client.Placement{}, store.Unavailable(err)
	}
	done, err := s.takeTurn(ctx)
	if err != nil {
		return client.Placement{}, err
	}
	defer done()
	if answer, repeated, err := s.recall(repeat); repeated {
		return answer, err
	}
	answer, loads, err := placer.Place(ctx, s.snapshot.Load().reservable(job.Request.PerRank), job)
	if err != nil {
		return answer, err
	}
	answer.ID, answer.Owner = NewID(), owner
	r := &reservation{saving: true, Reservation: store.Reservation{Placement: answer, Term: job.Reserve, ExpiresAt: time.Now().Add(job.Reserve),
		IdempotencyKey: repeat.Key, RequestHash: repeat.Request}}
	for _, load := range loads {
		r.Loads = append(r.Loads, store.LinkLoad(load))
	}
	s.mu.Lock()
	s.hold(r)
	s.publish()
	saved := s.committer.submit(store.AddReservation(r.Reservation))
	s.mu.Unlock()
	done()

	err = saved()
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.saving = false; err != nil {
		s.discardReservation(r)
		s.publish()
	}
	return r.answer(), err
}

// NewID starts with the time, so that ids sort oldest first.
func NewID() string {
	return strconv.FormatInt(time.Now().UnixMilli(), 36) + strings.ToLower(rand.Text()[:10])
}

// recall frees what has expired, and returns the first answer to a repeated request.
func (s *State) recall(repeat store.Idempotency) (answer client.Placement, repeated bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expireReservations(time.Now()) {
		s.publish()
	}
	switch earlier := s.byKey[string(repeat.Key)]; {
	case earlier == nil:
		return answer, false, nil
	case !bytes.Equal(earlier.RequestHash, repeat.Request):
		return answer, true, client.Invalid("Idempotency-Key", fmt.Errorf("was used for another request, which made reservation %s", earlier.Placement.ID))
	case earlier.saving:
		return answer, true, StillStoring()
	default:
		return earlier.answer(), true, nil
	}
}

func (r *reservation) answer() client.Placement {
	answer := r.Placement
	answer.ExpiresAt = r.ExpiresAt.UTC().Round(time.Millisecond)
	return answer
}

// live returns a reservation, if allowed says so of its owner.
func (s *State) live(id string, allowed func(owner string) bool) (*reservation, error) {
	switch r := s.reservations[id]; {
	case r == nil || !r.isLive():
		return nil, client.NewProblem(http.StatusNotFound, "there is no reservation %q: it may have expired or been released", id)
	case !allowed(r.Placement.Owner):
		return nil, client.NewProblem(http.StatusForbidden, "reservation %s is another's", id)
	default:
		return r, nil
	}
}

// Reservations returns up to limit live reservations after the cursor, oldest first.
func (s *State) Reservations(caller client.Caller, cursor string, limit int) client.PlacementList {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, next := page(s.liveIDs(caller), cursor, limit, strings.Compare)
	list := client.PlacementList{Placements: make([]client.Placement, len(ids)), Next: next}
	for i, id := range ids {
		list.Placements[i] = s.reservations[id].answer()
	}
	return list
}

// Reservation returns one live reservation.
func (s *State) Reservation(caller client.Caller, id string) (client.Placement, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.live(id, caller.MaySee)
	if err != nil {
		return client.Placement{}, err
	}
	return r.answer(), nil
}

// Renew holds a reservation for term from now. A zero term repeats the last one.
func (s *State) Renew(ctx context.Context, caller client.Caller, id string, term time.Duration) (answer client.Placement, err error) {
	var r *reservation
	var expiresAt time.Time
	err = s.decide(ctx, func() (_ []store.Write, err error) {
		if r, err = s.live(id, caller.MayChange); err != nil {
			return nil, err
		}
		term = cmp.Or(term, r.Term)
		// A longer hold counts at once, a shorter one only when it is durable.
		if expiresAt = time.Now().Add(term); expiresAt.After(r.ExpiresAt) {
			r.ExpiresAt = expiresAt
		}
		return []store.Write{store.RenewReservation(id, term, expiresAt)}, nil
	}, func() {
		r.Term, r.ExpiresAt = term, expiresAt
		answer = r.answer()
	})
	return answer, err
}

// Release ends a reservation.
func (s *State) Release(caller client.Caller, id string) error {
	s.mu.Lock()
	r, err := s.live(id, caller.MayChange)
	s.mu.Unlock()
	if err == nil {
		err = s.committer.submit(store.DeleteReservation(id))()
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free(r)
	s.publish()
	return nil
}
