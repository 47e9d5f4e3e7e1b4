//go:build linux

// Package shim is the small process that stands between a probe and the ranks of one job, so that the job outlives the probe.
//
// It is the parent of the ranks and the reaper of their orphans, and stays outside their cgroups. It spools their output,
// holds them to their time limit, thaws them if the probe dies or hangs, and leaves its last status in the launch's folder.
package shim

import (
	"path/filepath"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
	"github.com/huddle-sched/huddle/probe/runner/confine"
)

// Job is all that a shim is told at its start.
type Job struct {
	// Spec's Env has all that the ranks share.
	Spec  protocol.Spec
	User  User
	Group confine.Group
	Ranks []Rank
	// Interface is that of the network that jobs use.
	Interface string
	// Crowded says that the node offers more CPUs than it has.
	Crowded bool
}

// Rank is one of the node's ranks.
type Rank struct {
	Number int32
	// CPUs are logical processors of the machine.
	CPUs []int
}

// Scratch is the folder of an MPI job's pipes and shared memory, which the job's user can reach.
func (j Job) Scratch() string { return filepath.Join("/dev/shm", j.Group.Name) }

const (
	// Heartbeat is the longest that a probe goes without sending its Wish.
	Heartbeat = time.Second
	// probePatience is how long a silent probe may leave its job frozen.
	probePatience = 3 * Heartbeat
)

// Wish is what the probe wants of a shim now. It is sent when it changes, and when input has come.
type Wish struct {
	Phase      protocol.Phase
	MasterPort int
	Daemon     string
	// Share is the part of the time that counts towards the limit.
	Share float64
	// Kill skips the grace period.
	Kill bool
}

// News comes from a shim when its status changes. Without a Status, it says that there is more output.
type News struct {
	Status *protocol.Status `json:",omitempty"`
	// Stopping says that the job is being ended, and must not be frozen again.
	Stopping bool `json:",omitempty"`
	// Process is the shim's id, which is to be trusted only while the connection is open.
	Process int `json:",omitempty"`
}

// Nudge wakes one goroutine, however often it is sent meanwhile.
type Nudge chan struct{}

// NewNudge returns a Nudge that has not been sent.
func NewNudge() Nudge { return make(Nudge, 1) }

// Send never blocks.
func (n Nudge) Send() {
	wait.Nudge(n)
}
