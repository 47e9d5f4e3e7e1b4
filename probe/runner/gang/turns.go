//go:build linux

package gang

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The clock may be wrong by one such part of a slice, and a switch may wait as long for each of its steps.
	slicePart = 10
	// longestStep bounds those waits however long the slice is.
	longestStep = time.Millisecond
	// The kernel limits how often it announces a freeze, so its state is read again and again.
	confirmInterval = 40 * time.Microsecond
	// shortestStint is the least time on a CPU that a thread can ask the kernel for.
	shortestStint = 100 * time.Microsecond
	// longestSleep is how soon the sleeping thread notices a new slice or a new clock.
	longestSleep = 100 * time.Millisecond
	// blindPatience is how long the first reading of the clock may take before that counts as trouble.
	blindPatience = 2 * time.Second
)

// Hasten asks that the calling thread run as soon as it wakes. Since Linux 6.12 any that wants short stints is let in sooner.
//
// Real-time priority would be more punctual. But Go's runtime spins for some of its locks, and
// a real-time thread that has just displaced the holder of one then takes the CPU from everyone for a second.
func Hasten() {
	priority := unix.SchedAttr{Runtime: uint64(shortestStint), Nice: -20, Flags: unix.SCHED_FLAG_RESET_ON_FORK}
	if unix.SchedSetAttr(0, &priority, 0) != nil {
		priority.Nice = 0 // That needs no privilege.
		_ = unix.SchedSetAttr(0, &priority, 0)
	}
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
}

// tick switches at the start of each turn, for as long as launches contend.
func (s *Switcher) tick() {
	runtime.LockOSThread() // The thread ends with this goroutine, and its priority with it.
	Hasten()
	for {
		s.mu.Lock()
		next, switching := s.step()
		s.ticking = switching
		s.mu.Unlock()
		if !switching {
			return
		}
		s.Clock.sleepUntil(next)
	}
}

// step freezes and thaws as the present turn requires, and returns when to look again.
func (s *Switcher) step() (next time.Duration, switching bool) {
	for _, m := range s.members {
		switching = switching || (m.contends && s.timetables.haveRows())
	}
	now := s.Clock.Now()
	turn, turnEnds, trusted := s.turnAt(now)
	if trusted {
		s.timetables = s.timetables.since(turn)
	}
	s.noteTrouble(switching && !trusted)
	waits := func(launch string, m *member) bool { return trusted && m.contends && !s.timetables.allow(launch, turn) }
	s.freeze(waits)
	for launch, m := range s.members {
		if !waits(launch, m) {
			s.thaw(launch, m)
		}
	}
	if next = now + longestSleep; trusted {
		next = min(next, turnEnds)
	}
	return next, switching
}

// turnAt returns the turn at a moment on the local clock, and when it ends, if the reference's clock is known well enough.
func (s *Switcher) turnAt(now time.Duration) (turn int64, ends time.Duration, trusted bool) {
	timetable, reading := s.timetables.latest(), Reading{}
	if timetable.Reference.ID != s.Node {
		if reading = s.estimate.at(now); !s.estimate.known() {
			return 0, 0, false
		}
	}
	if timetable.Slice <= 0 || reading.Error > timetable.Slice/slicePart {
		return 0, 0, false
	}
	there := now + reading.Offset
	left := timetable.Slice - there%timetable.Slice
	return int64(there / timetable.Slice), now + left - scale(left, s.estimate.Drift) + time.Microsecond, true
}

func (s *Switcher) noteTrouble(blind bool) {
	trouble := ""
	switch {
	case !blind:
		s.blindSince = time.Time{}
	case s.blindSince.IsZero():
		s.blindSince = time.Now()
	}
	if timetable := s.timetables.latest(); blind && (s.estimate.known() || time.Since(s.blindSince) > blindPatience) {
		trouble = fmt.Sprintf("the clock at %s is not known to within %v, so jobs share their CPUs without taking turns",
			timetable.Reference.Address, timetable.Slice/slicePart)
	}
	if trouble != s.trouble {
		s.trouble = trouble
		s.OnTrouble()
	}
}

// freeze stops the launches that must now wait.
func (s *Switcher) freeze(waits func(string, *member) bool) {
	patience := min(s.timetables.latest().Slice/slicePart, longestStep)
	deadline := time.Now().Add(patience)
	var stopping []string
	for launch, m := range s.members {
		if m.frozen || !waits(launch, m) {
			continue
		}
		if s.Observer != nil {
			if s.Observer.BeforeFreeze(launch, deadline); s.Observer.UsesBuffers(launch) {
				stopping = append(stopping, launch)
			}
		}
		m.Freeze()
		m.frozen = true
	}
	deadline = time.Now().Add(patience)
	for len(stopping) > 0 && time.Now().Before(deadline) {
		if s.members[stopping[0]].Frozen() {
			s.Observer.Frozen(stopping[0])
			stopping = stopping[1:]
		} else {
			s.Clock.sleepUntil(s.Clock.Now() + confirmInterval)
		}
	}
}

func (s *Switcher) thaw(launch string, m *member) {
	if !m.frozen {
		return
	}
	if s.Observer != nil {
		s.Observer.BeforeThaw(launch)
	}
	m.Thaw()
	m.frozen = false
}
