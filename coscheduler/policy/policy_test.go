package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/coscheduler/policy"
)

const spin = 100 * time.Microsecond

func TestLookupNamesTheChoices(t *testing.T) {
	if found, err := policy.Lookup(" Spin-Yield "); found != policy.SpinYield {
		t.Errorf("got %v, %v", found, err)
	}
	if _, err := policy.Lookup("fifo"); err == nil || !strings.HasSuffix(err.Error(), strings.Join(policy.Names(), ", ")) {
		t.Errorf("got %v", err)
	}
}

func TestWaits(t *testing.T) {
	for _, c := range []struct {
		policy               *policy.Policy
		wait                 policy.Wait
		limit                time.Duration
		afterSpin, onArrival policy.Action
	}{
		{policy.Local, policy.Receiving, policy.Forever, 0, 0},
		{policy.Gang, policy.Receiving, policy.Forever, 0, 0},
		{policy.PeriodicBoost, policy.Receiving, policy.Forever, 0, 0},
		{policy.Dynamic, policy.Receiving, policy.Forever, 0, policy.Boost},
		{policy.SpinYield, policy.Sending, spin, policy.Yield, 0},
		{policy.SpinBlock, policy.Receiving, spin, policy.Block, policy.Wake},
		{policy.SpinBlock, policy.Sending, policy.Forever, 0, 0},
		{policy.Coordinated, policy.Sending, spin, policy.Block, policy.Wake | policy.Boost},
	} {
		p := &policy.Process{Spin: spin, Waiting: c.wait}
		limit, afterSpin := c.policy.WaitBegins(p), policy.Action(0)
		if limit != policy.Forever {
			afterSpin = c.policy.SpinEnds(p)
		}
		if c.wait == policy.Receiving && c.policy.NeedsWaits() != (limit != policy.Forever) {
			t.Errorf("%s is wrong about needing to see waits", c.policy.Name)
		}
		p.Blocked, p.Satisfied = afterSpin.Has(policy.Block), true
		if onArrival := c.policy.MessageArrives(p); limit != c.limit || afterSpin != c.afterSpin || onArrival != c.onArrival {
			t.Errorf("%s, wait %d: spins for %v, then does %b, and on the arrival %b", c.policy.Name, c.wait, limit, afterSpin, onArrival)
		}
	}
}

func TestDynamicRefusesTheGreedyAndTheRunning(t *testing.T) {
	for _, p := range []policy.Process{{Usage: 1.8}, {Running: true}} {
		if action := policy.Dynamic.MessageArrives(&p); action != 0 {
			t.Errorf("%+v got %b", p, action)
		}
	}
}

func TestCoordinatedLearnsEachKindOfWaitWithinBounds(t *testing.T) {
	p := &policy.Process{Spin: spin, Waiting: policy.Receiving}
	expect := func(want time.Duration) {
		t.Helper()
		if got := policy.Coordinated.WaitBegins(p); got != want {
			t.Errorf("the limit is %v, want %v", got, want)
		}
	}
	for _, want := range []time.Duration{spin / 2, spin / 4, spin / 4} {
		policy.Coordinated.SpinEnds(p)
		expect(want)
	}
	p.Waiting, p.Running, p.Satisfied, p.Waited = policy.Sending, true, true, spin
	expect(spin)
	policy.Coordinated.MessageArrives(p)
	expect(spin + spin/4)
	p.Waited = time.Second
	policy.Coordinated.MessageArrives(p)
	expect(4 * spin)
}

type deed struct {
	id     int
	action policy.Action
}

func ticks(chosen *policy.Policy, count int, processes ...policy.Process) (deeds []deed) {
	var cpu policy.CPU
	for i := range processes {
		processes[i].ID, cpu.Processes = i, append(cpu.Processes, &processes[i])
	}
	for range count {
		chosen.Tick(&cpu, func(p *policy.Process, action policy.Action) { deeds = append(deeds, deed{p.ID, action}) })
	}
	return deeds
}

func TestTicks(t *testing.T) {
	waiting, unread := policy.Process{Waiting: policy.Receiving}, policy.Process{Unread: true}
	for name, c := range map[string]struct{ got, want []deed }{
		"gang blocks before it wakes": {
			ticks(policy.Gang, 1, policy.Process{InTurn: true, Blocked: true}, policy.Process{}, policy.Process{InTurn: true}),
			[]deed{{1, policy.Block}, {0, policy.Wake}}},
		"pb goes round those with unread messages": {
			ticks(policy.PeriodicBoost, 3, unread, policy.Process{}, unread), []deed{{0, policy.Boost}, {2, policy.Boost}, {0, policy.Boost}}},
		"pb prefers one that can go on": {
			ticks(policy.PeriodicBoost, 1, unread, policy.Process{Satisfied: true}), []deed{{1, policy.Boost}}},
		"pb leaves those that wait or sleep": {ticks(policy.PeriodicBoost, 1, waiting, policy.Process{Blocked: true}), nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
