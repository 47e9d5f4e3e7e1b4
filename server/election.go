package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/api"
	"github.com/huddle-sched/huddle/server/store"
)

const (
	leaseTerm    = 3 * time.Second
	leaseRenewal = leaseTerm / 4
	meetEvery    = time.Second
	// firstRefusal is the time that a leader gets to renew its lease when the database comes back.
	firstRefusal = 2 * leaseRenewal
)

// takePart leads or follows, as the lease has it, until ctx ends. ready is called whenever the server begins to answer.
func (s *Server) takePart(ctx context.Context, ready func()) {
	var followed int64
	var awayAt time.Time
	stopFollowing := func() {}
	defer func() { stopFollowing() }()
	for first := true; first || wait.For(ctx, retryPause); first = false {
		if s.store.Away() != nil {
			awayAt = time.Now()
		}
		epoch, leader := s.stand(ctx, time.Since(awayAt) > firstRefusal)
		switch {
		case epoch != 0:
			stopFollowing()
			followed = 0
			if err := s.lead(ctx, epoch, ready); errors.Is(err, store.ErrDeposed) {
				s.config.Log.Warn(err.Error())
			} else if !s.hasAnswered.Load() {
				s.stop(err)
			} else if ctx.Err() == nil {
				s.config.Log.Error("this server could not take the lead, and tries again", "cause", err)
			}
		case leader.Epoch > followed:
			stopFollowing()
			followed, stopFollowing = leader.Epoch, s.follow(ctx, leader)
			ready()
		}
	}
}

// stand returns this server's epoch if it may take the lease and gets it, or else the server that leads.
func (s *Server) stand(ctx context.Context, mayTake bool) (epoch int64, leader store.Server) {
	brief, cancel := context.WithTimeout(ctx, leaseTerm)
	defer cancel()
	if mayTake {
		if epoch, _ = s.store.TakeLease(brief, leaseTerm); epoch != 0 { // A failure shows below too.
			return epoch, leader
		}
	}
	return 0, s.knownLeader(ctx, s.meet(brief) != nil)
}

// follow passes requests to the leader until stop is called, which also ends those under way.
func (s *Server) follow(ctx context.Context, leader store.Server) (stop func()) {
	s.config.Log.Info("another server leads; passing requests to it", "leader", leader.Addresses[0])
	ctx, cancel := context.WithCancel(ctx)
	s.strays.forget()
	s.answerWith(api.Follower(ctx, s.wayTo(leader), s.allAddresses, s.noteVisit))
	return func() {
		s.answerWith(http.HandlerFunc(api.Starting))
		cancel()
		s.strays.forget()
	}
}

// keepLease returns when another server leads, or ctx ends.
func (s *Server) keepLease(ctx context.Context, epoch int64) error {
	renew := func(ctx context.Context, term time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, leaseTerm)
		defer cancel()
		return s.store.RenewLease(ctx, epoch, term)
	}
	for wait.For(ctx, leaseRenewal) {
		// While the database is away no one else can take the lease, unless it is away from this server alone.
		if err := renew(ctx, leaseTerm); errors.Is(err, store.ErrDeposed) || err != nil && s.knownLeader(ctx, true).Epoch > epoch {
			return store.ErrDeposed
		}
	}
	return ctx.Err()
}

// knownLeader returns the other server that leads, if any: as the database last said, or else as the servers say themselves.
func (s *Server) knownLeader(ctx context.Context, ask bool) (leader store.Server) {
	for _, other := range *s.others.Load() {
		if ask {
			other.Epoch = api.AskEpoch(ctx, s.wayTo(other))
		}
		if other.Epoch > leader.Epoch {
			leader = other
		}
	}
	return leader
}

// wayTo says where another server is, and how to recognise it.
func (s *Server) wayTo(other store.Server) token.Token {
	return token.Token{Servers: other.Addresses, Pin: s.keys.authority.Pin()}
}

func (s *Server) meet(ctx context.Context) error {
	others, err := s.store.Meet(ctx, s.addresses, s.strays.count(time.Now()))
	if err == nil {
		s.others.Store(&others)
	}
	return err
}

func (s *Server) allAddresses() []string {
	all := slices.Clone(s.addresses)
	for _, other := range *s.others.Load() {
		for _, address := range other.Addresses {
			if !slices.Contains(all, address) {
				all = append(all, address)
			}
		}
	}
	return all
}

// keepInTouch takes in the other servers' addresses and tokens.
func (s *Server) keepInTouch(ctx context.Context) {
	for wait.For(ctx, meetEvery) {
		brief, cancel := context.WithTimeout(ctx, leaseTerm)
		if s.meet(brief) == nil && s.keys.tokens.Reload(brief) == nil {
			_, _, _ = s.writeTokens(brief, client.Token{}) // It is tried again in a moment.
		}
		cancel()
	}
}
