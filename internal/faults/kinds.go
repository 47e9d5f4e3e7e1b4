//go:build linux

package faults

import (
	"cmp"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/protocol"
)

// Kind is a way to break a daemon.
type Kind string

// The kinds.
const (
	Kill          Kind = "kill -9"
	Pause         Kind = "pause"
	Isolate       Kind = "full partition"
	CutDatabase   Kind = "partition from the database"
	CutPeer       Kind = "partition from one server"
	CutProbes     Kind = "partition from the probes"
	CutIncoming   Kind = "one-way partition, incoming"
	CutOutgoing   Kind = "one-way partition, outgoing"
	CutGossip     Kind = "gossip cut"
	CutConnection Kind = "connection cut"
	StepClock     Kind = "clock step"
	FullDisk      Kind = "full disk"
)

// Fault is one breakage.
type Fault struct {
	Kind   Kind
	Target *Daemon
	// Peer is the other end of CutPeer, and Step the size of StepClock.
	Peer *Daemon
	Step time.Duration
}

// Inflict makes the fault, once any other that it would clash with is over, and returns what undoes it.
func (f Fault) Inflict() (undo func() error, err error) {
	d := f.Target
	switch f.Kind {
	case Kill:
		d.inProcess.Lock()
		d.Kill()
		return unlocking(&d.inProcess, func() error { return cmp.Or(d.awaitThaw(), d.Start()) }), nil
	case Pause:
		d.inProcess.Lock()
		d.Signal(syscall.SIGSTOP)
		return unlocking(&d.inProcess, func() error { d.Signal(syscall.SIGCONT); return nil }), nil
	case StepClock:
		d.inClock.Lock()
		return unlocking(&d.inClock, func() error { return d.SetClock(0) }), d.SetClock(f.Step)
	case FullDisk:
		d.inDisk.Lock()
		free, err := d.FillDisk()
		return unlocking(&d.inDisk, free), err
	}
	return d.cluster.Lose(f.dropped()...)
}

func unlocking(held *sync.Mutex, undo func() error) func() error {
	return func() error {
		defer held.Unlock()
		return undo()
	}
}

// dropped returns the packets that a partition loses, in the words of nft.
func (f Fault) dropped() []string {
	address := f.Target.cluster.Address
	from, to := "ip saddr "+address(f.Target.Host), "ip daddr "+address(f.Target.Host)
	between := func(host string) []string {
		return []string{from + " ip daddr " + address(host), to + " ip saddr " + address(host)}
	}
	onPorts := func(ports string) []string {
		return []string{from + " th sport " + ports, from + " th dport " + ports, to + " th sport " + ports, to + " th dport " + ports}
	}
	switch f.Kind {
	case CutDatabase:
		return between(lab.Head)
	case CutPeer:
		return between(f.Peer.Host)
	case CutProbes:
		var rules []string
		for _, probe := range f.Target.cluster.Probes {
			rules = append(rules, between(probe.Host)...)
		}
		return rules
	case CutGossip:
		return onPorts(fmt.Sprintf("{ %d, %d }", protocol.GossipPort(protocol.ServerPort), protocol.GossipPort(protocol.ProbePort)))
	case CutConnection:
		return onPorts(fmt.Sprint(protocol.ServerPort))
	case CutIncoming:
		return []string{to}
	case CutOutgoing:
		return []string{from}
	}
	return []string{from, to}
}
