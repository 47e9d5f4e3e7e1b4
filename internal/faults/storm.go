//go:build linux

package faults

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// Storm is a spell of overlapping faults, under work, after which the cluster must heal.
type Storm struct {
	Faults int
	// A fault begins Every so often, and lasts up to Longest.
	Every, Longest time.Duration
	// Loss, if set, is how long the first fault takes a node away.
	Loss time.Duration
	// SparesLeader lets the node's timers run out, which each new leader would start afresh.
	SparesLeader bool
}

type victim struct {
	role Role
	kind Kind
}

func (v victim) mayDepose() bool {
	return v.role == Database && v.kind == StepClock || v.role == Server && !slices.Contains([]Kind{CutGossip, CutConnection, StepClock, FullDisk}, v.kind)
}

// deck has each fault as often as it should come. Those of the database stop everything, so they are few.
var deck = []victim{
	{Server, Kill}, {Server, Kill}, {Server, Pause}, {Server, Pause}, {Server, Isolate}, {Server, CutDatabase}, {Server, CutPeer},
	{Server, CutProbes}, {Server, CutIncoming}, {Server, CutOutgoing}, {Server, CutGossip}, {Server, CutConnection}, {Server, StepClock}, {Server, StepClock}, {Server, FullDisk},
	{Probe, Kill}, {Probe, Kill}, {Probe, Kill}, {Probe, Kill}, {Probe, Pause}, {Probe, Pause}, {Probe, Isolate}, {Probe, CutPeer}, {Probe, CutIncoming},
	{Probe, CutOutgoing}, {Probe, CutGossip}, {Probe, CutConnection}, {Probe, StepClock}, {Probe, FullDisk},
	{Database, Kill}, {Database, Pause}, {Database, StepClock}, {Database, FullDisk},
}

var (
	losses = []Kind{Kill, Pause, Isolate, CutOutgoing}
	steps  = []time.Duration{time.Minute, time.Hour, 40 * 24 * time.Hour}
)

const reviveEvery = 500 * time.Millisecond

// planned is a fault whose server may be named only by its part.
type planned struct {
	Fault
	atLeader bool
	lasts    time.Duration
}

func pick[Item any](t *Trial, items []Item) Item { return items[t.random.IntN(len(items))] }

func (t *Trial) plan(storm Storm) (faults []planned) {
	if storm.Loss > 0 {
		faults = append(faults, planned{Fault: Fault{Kind: pick(t, losses), Target: pick(t, t.Probes)}, lasts: storm.Loss})
	}
	for len(faults) < storm.Faults {
		for _, card := range t.random.Perm(len(deck)) {
			drawn := deck[card]
			if drawn.kind == StepClock && !t.config.Clocks || storm.SparesLeader && drawn.mayDepose() {
				continue
			}
			targets := slices.DeleteFunc(t.Daemons(), func(d *Daemon) bool { return d.Role != drawn.role })
			step := pick(t, steps)
			faults = append(faults, planned{
				Fault:    Fault{Kind: drawn.kind, Target: pick(t, targets), Peer: pick(t, t.Servers), Step: (step + upTo(t.random, step)) * pick(t, []time.Duration{-1, 1})},
				atLeader: drawn.role == Server && t.random.IntN(2) == 0, lasts: upTo(t.random, storm.Longest)})
		}
	}
	return faults[:storm.Faults]
}

// Weather puts the cluster through a storm, and returns how long after its last fault the cluster was whole.
func (t *Trial) Weather(storm Storm) (healing time.Duration) {
	faults, finish := t.plan(storm), t.Work()
	defer t.supervise()()
	var underWay sync.WaitGroup
	for _, fault := range faults {
		time.Sleep(storm.Every)
		underWay.Go(func() { t.trouble(t.inflict(fault)) })
	}
	underWay.Wait()
	calm := time.Now()
	t.await("the cluster did not heal", t.Whole)
	healing = time.Since(calm)
	finish()
	t.Settle()
	return healing
}

func (t *Trial) inflict(fault planned) error {
	if fault.atLeader {
		fault.Target, _ = t.Leader()
	}
	if fault.Peer == fault.Target {
		fault.Peer = t.Servers[(slices.Index(t.Servers, fault.Peer)+1)%len(t.Servers)]
	}
	made := Inflicted{Kind: fault.Kind, Role: fault.Target.Role, Host: fault.Target.Host, From: time.Now()}
	undo, err := fault.Inflict()
	if err == nil {
		time.Sleep(fault.lasts)
		err = undo()
	}
	made.To = time.Now()
	t.record(func(h *History) { h.Faults = append(h.Faults, made) })
	if err != nil {
		return fmt.Errorf("%s of %v: %w", fault.Kind, fault.Target, err)
	}
	return nil
}

func (t *Trial) supervise() (stop func()) {
	stopping := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopping:
				return
			case <-time.After(reviveEvery):
			}
			for _, d := range t.Daemons() {
				t.trouble(d.revive())
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}
