//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/daemon"
	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/web/webtest"
)

const (
	// nodesPerRank sizes the job that really runs.
	nodesPerRank = 16
	// A running job has busyRanks, and there is one for each node.
	busyRanks     = 12
	queuedPerNode = 8
)

// stage is a real server with a cluster of one size. The first node has a real probe, and puppets play the others.
type stage struct {
	*daemon.Daemon
	ctx, browser context.Context
	stop         func()
	began        time.Time
	probe        *exec.Cmd
	tree         cluster.Cluster
	// occupy starts jobs on three quarters of the CPUs, and fill also queues others behind them. Both work once.
	occupy, fill func() error
}

func newStage(ctx, browser context.Context, binary lab.Binary, nodes int) (_ *stage, err error) {
	s := &stage{browser: browser, began: time.Now(), tree: twoPodsOrMore(nodes)}
	if s.Daemon, err = daemon.Start(ctx, binary); err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.occupy = sync.OnceValue(func() error {
		if _, err := s.API.Drain(s.ctx, s.realNode()); err != nil {
			return err
		}
		return ignore(scene.Occupy(s.ctx, s.API, nodes-1, busyRanks))
	})
	s.fill = sync.OnceValue(func() error { return errors.Join(s.occupy(), s.enqueue(queuedPerNode*nodes)) })
	first := &s.tree.Nodes[0]
	first.CPUs = max(first.CPUs, nodes/nodesPerRank)
	s.probe = s.Command("probe", "--join-file", "join.token", "--data-dir", "probe", "--name", first.Name, "--port", "0", "--cpus", fmt.Sprint(first.CPUs), "--run-as", "self")
	if err := s.probe.Start(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	err = errors.Join(scene.Populate(s.ctx, s.API, s.JoinToken, s.tree, s.tree.Nodes[1:]), lab.Await(time.Minute, s.allRunnable))
	if err == nil && browser != nil {
		_, err = scene.Load(browser, s.URL+"/#token="+s.AdminToken)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// twoPodsOrMore keeps the network's shape at every size: with one pod, no traffic would cross the thin links to the core.
func twoPodsOrMore(nodes int) cluster.Cluster {
	tree := webtest.Tree(nodes)
	if second := "pod1"; tree.Switches[2].Name != second {
		for rack := 3; rack < len(tree.Switches); rack += 2 {
			tree.Switches[rack].Uplink.To = second
		}
		tree.Switches = append(tree.Switches, cluster.Switch{Name: second, Uplink: new(*tree.Switches[1].Uplink)})
	}
	return tree
}

func (s *stage) close() error {
	s.stop()
	return errors.Join(daemon.End(s.probe), s.Stop())
}

func (s *stage) allRunnable() error {
	nodes, err := s.API.Nodes(s.ctx)
	for _, node := range nodes {
		if node.State != client.Alive || !node.Runnable {
			return fmt.Errorf("%s runs no jobs", node.Name)
		}
	}
	return err
}

func (s *stage) realNode() string { return s.tree.Nodes[0].Name }

// random starts afresh, so that a feature's input does not depend on which others are timed.
func (s *stage) random() *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(len(s.tree.Nodes)))) }

// waitingRanks is the size of a job that has to wait for those that occupy the cluster.
func (s *stage) waitingRanks() int { return (len(s.tree.Nodes) - 1) * s.tree.Nodes[1].CPUs }

func (s *stage) enqueue(jobs int) error { return scene.Enqueue(s.ctx, s.API, jobs, s.waitingRanks()) }

// save writes a file where commands run.
func (s *stage) save(name, text string) error {
	return os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600)
}

// ignore drops an answer whose making was the point.
func ignore[Answer any](_ Answer, err error) error { return err }
