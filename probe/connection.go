package probe

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	dialPatience    = 3 * time.Second
	welcomePatience = 20 * time.Second
	firstRetry      = 100 * time.Millisecond
	longestRetry    = time.Second
	// Where there is another server to move to, a silent one is left sooner.
	pingEvery, pingPatience = time.Second, 3 * time.Second
	// shunFor keeps a probe from waiting on that server again while another takes over.
	shunFor = 5 * time.Second
	// complainEvery keeps a long outage from flooding the log.
	complainEvery = time.Minute
)

// refusal is a failure that trying again will not cure.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// retry calls attempt on each server in turn, going on from the last one tried, until it succeeds, is refused, or ctx ends.
func (a *agent) retry(ctx context.Context, attempt func(server string) error) error {
	var complainedAt time.Time
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		var failures []error
		for range len(a.Cluster.Servers) {
			a.turn++
			err := attempt(a.Cluster.Servers[a.turn%len(a.Cluster.Servers)])
			if _, refused := errors.AsType[refusal](err); err == nil || refused || ctx.Err() != nil {
				return err
			}
			failures = append(failures, err)
		}
		if time.Since(complainedAt) > complainEvery {
			a.Log.Warn("not connected to the server; trying again", "cause", errors.Join(failures...))
			complainedAt = time.Now()
		}
		if !wait.For(ctx, pause/2+rand.N(pause/2)) { // Jitter spreads a whole cluster's return.
			return ctx.Err()
		}
	}
}

// reachServer waits for a server, enrols if need be, and returns the local address that reached it.
func (a *agent) reachServer(ctx context.Context) (route netip.Addr, err error) {
	err = a.retry(ctx, func(server string) error {
		conn, err := (&net.Dialer{Timeout: dialPatience}).DialContext(ctx, "tcp", server)
		if err != nil {
			return err
		}
		a.turn-- // This server gets the first connection too.
		route = conn.LocalAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
		if conn.Close(); a.Certificate != nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, welcomePatience)
		defer cancel()
		return a.enrol(ctx, server)
	})
	return route, err
}

func (a *agent) stayConnected(ctx context.Context) error {
	var silent string
	var silentAt time.Time
	for ctx.Err() == nil {
		var conn *protocol.Conn
		var reached string
		err := a.retry(ctx, func(server string) (err error) {
			if server == silent && time.Since(silentAt) < shunFor && len(a.Cluster.Servers) > 1 {
				return errors.New(server + " fell silent")
			}
			conn, err = a.connect(ctx, server)
			reached = server
			return err
		})
		if err != nil {
			return err
		}
		a.Log.Info("joined the cluster", "name", a.Name, "id", a.id, "interface", a.hello.Interface, "address", a.hello.Node.Address)
		if err := a.serve(ctx, conn, reached); ctx.Err() == nil {
			a.Log.Warn("lost the server", "cause", err)
		}
		if conn.FellSilent() {
			silent, silentAt = reached, time.Now()
		}
	}
	return nil
}

// connect returns a connection on which the probe has been welcomed.
func (a *agent) connect(ctx context.Context, server string) (*protocol.Conn, error) {
	dialling, cancel := context.WithTimeout(ctx, 2*dialPatience)
	defer cancel()
	conn, err := a.Connect(dialling, server)
	if errors.Is(err, protocol.ErrExpired) && a.Cluster.Secret != "" {
		err = errors.Join(a.enrol(dialling, server), err)
	}
	if err != nil {
		return nil, err
	}
	welcome, err := a.greet(ctx, conn)
	if err == nil {
		host, _, _ := net.SplitHostPort(server)
		a.meter.Tester.SetKey(welcome.TestKey)
		a.leader.Store(&leader{member: welcome.GossipMember, address: net.JoinHostPort(host, strconv.Itoa(welcome.GossipPort))})
		err = a.startGossip(ctx, welcome.GossipKey)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (a *agent) greet(ctx context.Context, conn *protocol.Conn) (welcome protocol.Welcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, welcomePatience)
	defer cancel()
	if welcome, err = conn.Greet(ctx, a.hello); err != nil {
		return welcome, err
	}
	if welcome.Certificate != nil {
		a.Certificate = welcome.Certificate
	}
	if err := a.learnServers(welcome.Servers); err != nil {
		a.Log.Warn("the identity file was not brought up to date", "cause", err)
	}
	switch {
	case welcome.Retry:
		return welcome, errors.New(welcome.Refusal)
	case welcome.Refusal != "":
		return welcome, refusal{errors.New("the server refused this probe: " + welcome.Refusal)}
	case welcome.Epoch < a.epoch:
		return welcome, errors.New("this server has since been replaced as the leader")
	}
	if a.epoch = welcome.Epoch; welcome.Standby {
		go conn.Watch(pingEvery, pingPatience)
	}
	return welcome, nil
}

// serve carries out tasks until the connection ends. When ctx ends it says goodbye first.
func (a *agent) serve(ctx context.Context, conn *protocol.Conn, server string) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Leave)()
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	a.workers.Go(func() { a.reportJobs(connected, conn, server) })
	for {
		var task protocol.Task
		if err := conn.Read(context.WithoutCancel(ctx), &task); err != nil {
			return err
		}
		if task.Orders != nil {
			a.obey(*task.Orders)
			continue
		}
		go func() {
			result := a.meter.Do(ctx, task)
			if task.Sample {
				result.Sample = new(a.sample())
			}
			if task.Transfer != nil {
				result.Transfer = a.transfer(connected, *task.Transfer)
			}
			_ = conn.Write(result) // A failure shows in the next read.
		}()
	}
}
