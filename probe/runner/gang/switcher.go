//go:build linux

// Package gang gives the jobs that share a node's CPUs their turns, at the same moments as on their other nodes.
// It sends no message to switch: each node reads the turn from a timetable and a clock.
package gang

import (
	"slices"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

// Processes are a launch's, which can be stopped and resumed together.
type Processes interface {
	Freeze()
	Frozen() bool
	Thaw()
}

// Observer is told of each switch.
type Observer interface {
	BeforeFreeze(launch string, deadline time.Time)
	UsesBuffers(launch string) bool
	Frozen(launch string)
	BeforeThaw(launch string)
}

// Config describes a Switcher.
type Config struct {
	// Node is this node's id.
	Node  string
	Clock Clock
	// Observer may be nil.
	Observer Observer
	// OnTrouble is called, and must not block, when the result of Trouble changes.
	OnTrouble func()
	// OnEstimate is given each new estimate of the reference's clock, to keep for Restore.
	OnEstimate func(reference string, estimate Estimate)
}

// Switcher freezes and thaws one node's launches.
type Switcher struct {
	Config
	newReference chan struct{}

	mu         sync.Mutex
	members    map[string]*member
	timetables timetables
	estimate   Estimate
	ticking    bool
	// blindSince is when jobs began to wait for the first reading of the clock.
	blindSince time.Time
	trouble    string
}

type member struct {
	Processes
	cpus []int
	// contends is set while the launch takes turns and another shares one of its CPUs.
	takesTurns, contends, frozen bool
}

// New returns a Switcher with no launches.
func New(config Config) *Switcher {
	return &Switcher{Config: config, members: map[string]*member{}, newReference: make(chan struct{}, 1)}
}

// Add takes in a launch whose processes have started and are not frozen. It is never frozen unless it takes turns.
func (s *Switcher) Add(launch string, processes Processes, cpus []int, takesTurns bool) {
	s.change(func() { s.members[launch] = &member{Processes: processes, cpus: cpus, takesTurns: takesTurns} })
}

// Remove thaws a launch, if it is here, for good.
func (s *Switcher) Remove(launch string) {
	s.change(func() {
		if m := s.members[launch]; m != nil {
			s.thaw(launch, m)
			delete(s.members, launch)
		}
	})
}

// SetTimetable replaces the timetable from its first turn on.
func (s *Switcher) SetTimetable(next protocol.Timetable) {
	s.change(func() {
		wasFollowing := s.timetables.haveRows()
		if next.Reference.ID != s.timetables.latest().Reference.ID || !wasFollowing {
			s.estimate = Estimate{}
			wait.Nudge(s.newReference)
		}
		if !wasFollowing && len(next.Rows) == 0 {
			s.timetables = nil
		}
		s.timetables = s.timetables.with(next)
	})
}

// Restore takes up an earlier probe's estimate, so that switching goes on before the reference can be asked.
func (s *Switcher) Restore(reference string, estimate Estimate) {
	s.change(func() {
		if reference == s.timetables.latest().Reference.ID {
			s.estimate = estimate
		}
	})
}

// Trouble says why the node has stopped switching, if it has.
func (s *Switcher) Trouble() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trouble
}

func (s *Switcher) referenceToFollow() (reference protocol.Peer, needed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reference = s.timetables.latest().Reference
	return reference, s.timetables.haveRows() && reference.ID != s.Node
}

func (s *Switcher) addReading(reference protocol.Peer, reading Reading) {
	var estimate Estimate
	s.change(func() {
		if reference.ID == s.timetables.latest().Reference.ID {
			s.estimate.add(reading)
			estimate = s.estimate
		}
	})
	if estimate.known() {
		s.OnEstimate(reference.ID, estimate)
	}
}

// change makes a change, and brings the launches into line with it at once.
func (s *Switcher) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	users := map[int]int{}
	for _, m := range s.members {
		for _, cpu := range m.cpus {
			users[cpu]++
		}
	}
	for _, m := range s.members {
		m.contends = m.takesTurns && slices.ContainsFunc(m.cpus, func(cpu int) bool { return users[cpu] > 1 })
	}
	if _, switching := s.step(); switching && !s.ticking {
		s.ticking = true
		go s.tick()
	}
}
