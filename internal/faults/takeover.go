//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
)

// Blow is a way to lose the leader.
type Blow struct {
	Kind Kind
	// InCommit strikes while the database waits for the rest of a commit, which holds the lease's lock.
	InCommit bool
}

// Blows are all that another server must take over from.
var Blows = []Blow{{Kind: Kill}, {Kind: Pause}, {Kind: Pause, InCommit: true}, {Kind: CutDatabase}, {Kind: Isolate}, {Kind: CutProbes}}

func (b Blow) String() string {
	if b.InCommit {
		return string(b.Kind) + " in the middle of a commit"
	}
	return string(b.Kind)
}

// Takeover has the times from a blow until another server leads, a client's job is stored, and every node is alive again.
type Takeover struct{ Leader, Client, Probes time.Duration }

const (
	takeoverPoll = 50 * time.Millisecond
	// A commit of this size takes seconds at slowRate, and is far more than a server's socket holds.
	largeBytes                      = 1 << 20
	slowRate, fullRate cluster.Mbps = 4, 10_000
)

// Strike deals the leader a blow, and undoes it once the others have taken over. The cluster is whole again when it returns.
func (c *Cluster) Strike(blow Blow) (took Takeover, err error) {
	old, epoch := c.Leader()
	name := fmt.Sprint("after-", epoch)
	submit := func(name string, env client.Environment) error {
		_, err := c.API.Submit(context.Background(), client.JobRequest{Name: name, Command: []string{"true"}, Env: env})
		return err
	}
	var background sync.WaitGroup
	if blow.InCommit {
		if err := c.Shape(old.Host, slowRate); err != nil {
			return took, err
		}
		background.Go(func() { _ = submit("large-"+name, largeEnvironment()) }) // It may outlast the client's patience.
		if err := lab.Await(Patience, c.midCommit); err != nil {
			return took, err
		}
	}
	undo, err := Fault{Kind: blow.Kind, Target: old}.Inflict()
	if err != nil {
		return took, err
	}
	struck := time.Now()
	var problems [4]error
	if blow.InCommit {
		problems[3] = errors.Join(c.Shape(old.Host, fullRate), c.midCommit())
	}
	others := slices.DeleteFunc(slices.Clone(c.Servers), func(d *Daemon) bool { return d == old })
	var timers sync.WaitGroup
	timers.Go(func() { took.Client, problems[0] = timeUntil(struck, func() error { return submit(name, nil) }) })
	took.Leader, problems[1] = timeUntil(struck, func() error {
		if !slices.ContainsFunc(others, func(d *Daemon) bool { return d.Epoch() > epoch }) {
			return errors.New("no other server leads")
		}
		return nil
	})
	took.Probes, problems[2] = timeUntil(struck, func() error { return others[0].seesNodesAlive() })
	timers.Wait()
	background.Wait()
	return took, errors.Join(errors.Join(problems[:]...), undo(), lab.Await(Patience, c.Whole), c.storedOnce("large-"+name))
}

func timeUntil(since time.Time, check func() error) (took time.Duration, err error) {
	for err = check(); err != nil && time.Since(since) < Patience; err = check() {
		time.Sleep(takeoverPoll)
	}
	return time.Since(since), err
}

func (d *Daemon) seesNodesAlive() error {
	return d.Ask(askPatience, http.MethodGet, "/v1/nodes", "", func(response *http.Response) error {
		var list client.NodeList
		if err := client.ReadAnswer(response, &list); err != nil {
			return err
		}
		return d.cluster.allAlive(list.Nodes)
	})
}

func largeEnvironment() client.Environment {
	const parts = 16
	env := client.Environment{}
	for part := range parts {
		env[fmt.Sprint("PART", part)] = strings.Repeat("x", largeBytes/parts)
	}
	return env
}

func (c *Cluster) midCommit() error {
	waiting, err := c.SQL(`SELECT count(*) FROM pg_stat_activity, lease
		WHERE application_name = 'huddle ' || holder AND backend_xid = lease.xmax AND wait_event = 'ClientRead'`)
	if err == nil && waiting == "0" {
		return errors.New("the leader is not in the middle of a commit")
	}
	return err
}

// storedOnce fails if the old leader, on waking, stored a job that its client had taken to the new one.
func (c *Cluster) storedOnce(name string) error {
	jobs, err := c.Jobs()
	if copies := len(slices.DeleteFunc(jobs, func(job client.Job) bool { return job.Name != name })); copies > 1 {
		return fmt.Errorf("a job was stored %d times", copies)
	}
	return err
}
