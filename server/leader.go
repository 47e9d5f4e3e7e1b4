package server

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/gossip"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/server/api"
	"github.com/huddle-sched/huddle/server/jobs"
	"github.com/huddle-sched/huddle/server/simulations"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/transfers"
)

// lead holds the probes and the live state until ctx ends or the lease is lost, and returns the cause.
func (s *Server) lead(ctx context.Context, epoch int64, ready func()) error {
	ctx, resign := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { resign(s.keepLease(ctx, epoch)) })
	if routes, err := s.startServices(ctx, epoch, &workers); err != nil {
		resign(err)
	} else {
		s.answerWith(api.New(ctx, routes))
		ready()
	}
	<-ctx.Done()
	s.answerWith(http.HandlerFunc(api.Starting))
	workers.Wait()
	leaving, cancel := context.WithTimeout(context.Background(), leaseRenewal)
	defer cancel()
	_ = s.store.RenewLease(leaving, epoch, 0) // Failing this, it runs out by itself.
	return context.Cause(ctx)
}

// startServices loads all that a leader holds, and keeps it running on workers until ctx ends.
func (s *Server) startServices(ctx context.Context, epoch int64, workers *sync.WaitGroup) (routes api.Config, err error) {
	log := s.config.Log
	routes = api.Config{Epoch: epoch, Authority: s.keys.authority, Keyring: s.keys.tokens, Ready: s.store.Ping, Log: log,
		Rotated: func(ctx context.Context, rotated client.Token) error {
			_, _, err := s.writeTokens(ctx, rotated)
			return err
		}}
	live, err := state.Open(ctx, state.Config{Store: s.store, Epoch: epoch, Log: log, Timers: s.config.Timers, TestKey: s.keys.test, Keep: s.config.Keep,
		ForgetAfter: s.config.ForgetAfter, ProbeMode: s.config.ProbeMode, Budget: s.config.Budget, CrossZoneBudget: s.config.CrossZoneBudget})
	if err != nil {
		return routes, err
	}
	// A new name for each epoch spares the members any doubt about the old server's fate.
	name := fmt.Sprint("server-", epoch)
	member, err := gossip.Start(gossip.Config{Name: name, Key: s.keys.gossip, Advertise: s.advertise, OnMessage: live.Hear, OnDrop: live.CountDrop, Log: log,
		Bind: netip.AddrPortFrom(s.config.Bind, protocol.GossipPort(s.config.Port))})
	if err != nil {
		return routes, err
	}
	routes.State, routes.Welcome = live, func() protocol.Welcome {
		return protocol.Welcome{Epoch: epoch, Servers: s.allAddresses(), Standby: len(*s.others.Load()) > 0,
			GossipKey: s.keys.gossip, GossipMember: name, GossipPort: member.Port()}
	}
	workers.Go(func() {
		defer member.Leave()
		live.Run(ctx, member.Sees)
	})
	workers.Go(func() { s.introduceServers(ctx, live) })
	workers.Go(func() { s.makeWay(ctx, epoch, live) })
	pin := s.keys.authority.Pin()
	if routes.Jobs, err = jobs.Open(ctx, jobs.Config{Live: live, Store: s.store, Log: log, Cluster: hex.EncodeToString(pin[:]), Epoch: epoch,
		Queue: s.config.Queue, Grace: s.config.Grace}); err != nil {
		return routes, err
	}
	workers.Go(func() { routes.Jobs.Run(ctx) })
	if routes.Transfers, err = transfers.Open(ctx, live, s.store, log); err != nil {
		return routes, err
	}
	workers.Go(func() { routes.Transfers.Run(ctx) })
	if routes.Simulations, err = simulations.Open(ctx, live, s.store, log); err != nil {
		return routes, err
	}
	workers.Go(func() { routes.Simulations.Run(ctx) })
	return routes, nil
}

// introduceServers makes the probes connect again when a server is added, since that is when they learn of servers.
func (s *Server) introduceServers(ctx context.Context, live *state.State) {
	for told := s.allAddresses(); wait.For(ctx, retryPause); {
		if all := s.allAddresses(); slices.ContainsFunc(all, func(address string) bool { return !slices.Contains(told, address) }) {
			told = all
			live.HangUp()
		}
	}
}
