package state

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/server/store"
)

// ledger holds the reservations and their sums.
//
// Resources are taken before their row is written, and are given to no one else
// before it is deleted. So no commit of unknown outcome can lead to a CPU being given twice.
type ledger struct {
	reservations map[string]*reservation
	// byKey finds a reservation by its idempotency key.
	byKey map[string]*reservation
	taken map[string]placement.Resources
	// shares are in millionths, so that releasing undoes reserving exactly.
	shares map[string][2]int64
}

const shareScale = 1e6

type reservation struct {
	store.Reservation
	// saving says that its row is on the way.
	saving bool
}

func (s *State) loadReservations(ctx context.Context) error {
	s.ledger = ledger{reservations: map[string]*reservation{}, byKey: map[string]*reservation{},
		taken: map[string]placement.Resources{}, shares: map[string][2]int64{}}
	rows, err := s.config.Store.Reservations(ctx)
	for _, row := range rows {
		// From here on the monotonic clock counts, which no change of the date disturbs.
		row.ExpiresAt = time.Now().Add(remaining(time.Until(row.ExpiresAt), row.Term-row.Age, row.Term))
		s.hold(&reservation{Reservation: row})
	}
	s.expireReservations(time.Now())
	return err
}

// remaining is what is left of a term by the servers' clocks, unless the database's disagrees. One of them is then wrong,
// and it is safer to hold too long.
func remaining(byServers, byDatabase, term time.Duration) time.Duration {
	const commitDelay, disagreement = time.Second, 15 * time.Second
	if (byServers - byDatabase).Abs() > disagreement {
		return term
	}
	return max(byServers, byDatabase-commitDelay)
}

func (l *ledger) hold(r *reservation) {
	l.reservations[r.Placement.ID] = r
	if r.IdempotencyKey != nil {
		l.byKey[string(r.IdempotencyKey)] = r
	}
	l.add(r, 1)
}

func (l *ledger) free(r *reservation) {
	if l.reservations[r.Placement.ID] != r {
		return
	}
	delete(l.reservations, r.Placement.ID)
	if l.byKey[string(r.IdempotencyKey)] == r {
		delete(l.byKey, string(r.IdempotencyKey))
	}
	l.add(r, -1)
}

func (l *ledger) add(r *reservation, sign int) {
	each := r.Placement.PerRank
	for _, host := range r.Placement.Hosts {
		taken := l.taken[host]
		taken.CPUs += sign * each.CPUs
		taken.Memory += cluster.Bytes(sign) * each.Memory
		taken.GPUs += sign * each.GPUs
		if l.taken[host] = taken; taken.CPUs == 0 {
			delete(l.taken, host)
		}
	}
	for _, load := range r.Loads {
		share := l.shares[load.Link]
		share[0] += int64(sign) * int64(load.Up*shareScale)
		share[1] += int64(sign) * int64(load.Down*shareScale)
		if l.shares[load.Link] = share; share == [2]int64{} {
			delete(l.shares, load.Link)
		}
	}
}

func (l *ledger) heldLoads() []placement.LinkLoad {
	loads := make([]placement.LinkLoad, 0, len(l.shares))
	for link, share := range l.shares {
		loads = append(loads, placement.LinkLoad{Link: link, Up: float64(share[0]) / shareScale, Down: float64(share[1]) / shareScale})
	}
	return loads
}

// discardReservation frees a reservation at once: whatever takes its place is committed after its row is deleted.
func (s *State) discardReservation(r *reservation) {
	s.committer.insist(store.DeleteReservation(r.Placement.ID))
	s.free(r)
}

// expireReservations frees what has run out, and reports whether there was any.
func (s *State) expireReservations(now time.Time) (freed bool) {
	for _, r := range s.reservations {
		if !r.saving && now.After(r.ExpiresAt) {
			s.discardReservation(r)
			freed = true
		}
	}
	return freed
}

// liveIDs lists the reservations that a caller may know of, in order.
func (l *ledger) liveIDs(caller client.Caller) []string {
	ids := slices.SortedFunc(maps.Keys(l.reservations), strings.Compare)
	return slices.DeleteFunc(ids, func(id string) bool {
		return !l.reservations[id].isLive() || !caller.MaySee(l.reservations[id].Placement.Owner)
	})
}

func (r *reservation) isLive() bool { return !r.saving && time.Now().Before(r.ExpiresAt) }
