package transport

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/coscheduler/policy"
	"github.com/huddle-sched/huddle/transport/internal/shared"
)

const (
	// A round trip and two context switches take about this long, within a node and across nodes.
	localSpin, remoteSpin = 10 * time.Microsecond, 50 * time.Microsecond
	// deathWatch is how often a rank that spins on memory looks whether a neighbour or the probe has died.
	deathWatch = time.Millisecond

	// The limits of poll.
	atOnce, briefSleep, untilEvent = 0, 5 * time.Millisecond, policy.Forever
)

// waiter is how a rank waits.
type waiter struct {
	policy  *policy.Policy
	process policy.Process
	// watched says that the probe runs the policy from outside, where it sees only sockets. Bells then always ring.
	watched bool
	// alwaysPolls says that sockets bring more than news of a death.
	alwaysPolls bool
	polledAt    time.Time
	// sockets has each peer's in and out, and then the probe's.
	sockets []unix.PollFd
}

func (j *Job) prepareWaits(spansNodes bool) error {
	j.watched = j.policy.RunsFromOutside()
	j.alwaysPolls = j.watched || spansNodes
	if j.process.Spin = localSpin; spansNodes {
		j.process.Spin = remoteSpin
	}
	j.sockets = make([]unix.PollFd, 2*len(j.peers), 2*len(j.peers)+1)
	raw, err := j.probe.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(socket uintptr) {
		j.sockets = append(j.sockets, unix.PollFd{Fd: int32(socket), Events: unix.POLLIN})
	})
}

// await takes in what comes until ready is true.
func (j *Job) await(kind policy.Wait, ready func() bool) {
	for !ready() {
		if !j.tend() {
			j.wait(kind, func() bool { return ready() || j.tend() })
		}
	}
}

// wait spins, yields and blocks as the policy says, until something happens.
func (j *Job) wait(kind policy.Wait, happened func() bool) {
	process, began := &j.process, time.Now()
	process.Waiting, process.Satisfied, process.Running, process.Blocked = kind, false, true, false
	if j.watched && kind == policy.Sending {
		j.self.WantsRoom.Store(true)
	}
	for spinning, limit := began, j.policy.WaitBegins(process); !happened(); {
		if time.Since(spinning) < limit {
			continue
		}
		action := j.policy.SpinEnds(process)
		if action.Has(policy.Block) {
			process.Running, process.Blocked = false, true
			j.block(kind, happened)
			break
		}
		if action.Has(policy.Yield) {
			shared.Yield()
		}
		spinning = time.Now()
	}
	process.Satisfied, process.Waited = true, time.Since(began)
	// The policy learns from this. The kernel has done any waking, and its favour for a process that wakes is the boost.
	j.policy.MessageArrives(process)
}

func (j *Job) block(kind policy.Wait, happened func() bool) {
	// Wishing comes before the last look, so that whatever the look misses rings the bell.
	j.self.WantsData.Store(true)
	j.self.WantsRoom.Store(kind == policy.Sending)
	switch j.memory.MetHalt = false; {
	case happened():
	case j.memory.MetHalt:
		j.poll(briefSleep)
	default:
		j.poll(untilEvent)
	}
	j.self.WantsData.Store(false)
	j.self.WantsRoom.Store(false)
}

// tend serves every channel once, and reports whether anything changed.
func (j *Job) tend() (changed bool) {
	if j.alwaysPolls || time.Since(j.polledAt) > deathWatch {
		changed = j.poll(atOnce)
	}
	if j.watched && !j.self.WantsData.Load() {
		j.self.WantsData.Store(true)
	}
	for _, p := range j.peers {
		changed = j.takeIn(p) || changed
	}
	return changed
}

// poll learns what the sockets have to say, and reports whether that was anything.
func (j *Job) poll(limit time.Duration) bool {
	for rank, p := range j.peers {
		in, out := &j.sockets[2*rank], &j.sockets[2*rank+1]
		*in, *out = unix.PollFd{Fd: int32(p.in), Events: unix.POLLIN}, unix.PollFd{Fd: int32(p.out), Events: unix.POLLIN}
		if p.readable {
			in.Fd = shared.NoFile // That is known, and waits for room in the ring.
		}
		if p.congested {
			out.Events |= unix.POLLOUT
		}
	}
	// A signal or a freeze may interrupt these, which only costs another look.
	count, _ := shared.PollBriefly(j.sockets, min(limit, briefSleep))
	if count == 0 && limit == untilEvent {
		count, _ = unix.Poll(j.sockets, -1)
	}
	if j.polledAt = time.Now(); count <= 0 {
		return false
	}
	for rank, p := range j.peers {
		if j.sockets[2*rank].Revents != 0 {
			if p.readable = p.neighbour == nil; !p.readable {
				hear(&p.in)
			}
		}
		if j.sockets[2*rank+1].Revents != 0 {
			p.credit, p.congested = p.credit+hear(&p.out)*shared.BufferBytes, false
		}
	}
	if probe := &j.sockets[len(j.sockets)-1]; probe.Revents != 0 {
		probe.Fd, j.memory.Orphaned = shared.NoFile, true
	}
	return true
}
