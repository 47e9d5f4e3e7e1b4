//go:build linux

// Package faults runs several servers, probes and a PostgreSQL on the lab, breaks them, and checks what came of it.
package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
)

// Each node offers so many CPUs, and so many jobs may take turns on each.
const (
	CPUs  = 3
	Slots = 2
)

const (
	// Patience is far beyond what healing should take, since the machine may be busy.
	Patience    = 90 * time.Second
	plainURL    = "http://127.0.0.1:7700"
	askPatience = 500 * time.Millisecond
)

// Programs are those that a Cluster needs, besides PostgreSQL.
var Programs = []string{"nft", "setpriv", "mount"}

// Config describes a Cluster.
type Config struct {
	Servers, Probes int
	ServerFlags     []string
	// Clocks says that the binary came from BuildSteppable, and that libfaketime is to be used.
	Clocks bool
}

// Lab has a host for each server and probe, and one for the clients. The database is on the head.
func (c Config) Lab() lab.Config { return lab.Config{Racks: []int{c.Servers + c.Probes + 1}} }

// Cluster is a running cluster.
type Cluster struct {
	*lab.Lab
	Database        *Daemon
	Servers, Probes []*Daemon
	// API calls from the clients' host, and knows every server.
	API *client.Client

	config     Config
	clientHost string
	// token names the servers as the lab's hosts reach them.
	token    token.Token
	postgres string
	unmount  func() error
}

// Start returns once every node is alive. The caller closes the Cluster, even after an error, and then the lab.
func Start(l *lab.Lab, config Config) (c *Cluster, err error) {
	c = &Cluster{Lab: l, config: config, clientHost: l.Hosts[len(l.Hosts)-1], unmount: func() error { return nil }}
	c.Database = &Daemon{cluster: c, Role: Database, Host: lab.Head}
	for _, host := range l.Hosts[:config.Servers] {
		c.Servers = append(c.Servers, &Daemon{cluster: c, Role: Server, Host: host})
	}
	for _, host := range l.Hosts[config.Servers:][:config.Probes] {
		c.Probes = append(c.Probes, &Daemon{cluster: c, Role: Probe, Host: host})
	}
	if c.postgres, err = postgres.Programs(); err != nil {
		return c, err
	}
	for _, step := range []func() error{c.mountDisks, c.limitSockets, c.startDatabase, c.startFirstServer, c.startProbes, c.startStandbys} {
		if err := step(); err != nil {
			return c, err
		}
	}
	return c, nil
}

// Close ends the daemons, and removes their disks.
func (c *Cluster) Close() error {
	for _, d := range slices.Backward(c.Daemons()) {
		d.Stop()
	}
	c.Database.forgetClocks()
	return c.unmount()
}

// Daemons returns the database, the servers and the probes.
func (c *Cluster) Daemons() []*Daemon {
	return slices.Concat([]*Daemon{c.Database}, c.Servers, c.Probes)
}

// DatabaseURL reaches the database from any host.
func (c *Cluster) DatabaseURL() string {
	return "postgres://huddle@" + c.Address(lab.Head) + "/postgres?sslmode=disable"
}

// SQL returns the rows of a query, a line each.
func (c *Cluster) SQL(query string) (string, error) {
	rows, err := c.Run(lab.Head, filepath.Join(c.postgres, "psql"), "-XAtc", query, c.DatabaseURL())
	return strings.TrimSpace(rows), err
}

// limitSockets keeps the kernel from sending the rest of a commit for a server that is paused.
func (c *Cluster) limitSockets() (err error) {
	for _, d := range c.Servers {
		_, failure := c.Run(d.Host, "sysctl", "-w", "net.ipv4.tcp_wmem=4096 16384 65536")
		err = cmp.Or(err, failure)
	}
	return err
}

func (c *Cluster) startDatabase() error {
	data := c.Database.Disk("data")
	const setUp = `chown postgres "${1%/*}"
		setpriv --reuid postgres --regid postgres --clear-groups "$2/initdb" -D "$1" -U huddle -A trust -E UTF8 --locale C --wal-segsize 1 --no-sync
		echo "host all all $3 trust" >>"$1/pg_hba.conf"`
	if _, err := c.Run(lab.Head, "sh", "-ec", setUp, "sh", data, c.postgres, lab.DataNetwork); err != nil {
		return err
	}
	return c.Database.Start()
}

func (c *Cluster) startFirstServer() error {
	first := c.Servers[0]
	if err := cmp.Or(first.Start(), lab.Await(Patience, first.Ready)); err != nil {
		return err
	}
	text, err := os.ReadFile(first.Disk(server.AdminTokenFile))
	if c.token, _ = token.Parse(string(text)); err != nil {
		return err
	}
	outside := c.token
	c.token.Servers, outside.Servers = nil, nil
	for _, d := range c.Servers {
		address := fmt.Sprint(c.Address(d.Host), ":", protocol.ServerPort)
		tunnel, err := c.Tunnel(c.clientHost, address)
		if err != nil {
			return err
		}
		c.token.Servers, outside.Servers = append(c.token.Servers, address), append(outside.Servers, tunnel)
	}
	c.API, err = client.New(outside.Encode(), "")
	return err
}

// startProbes gives them a token that names only the first server: they must learn of the others.
func (c *Cluster) startProbes() error {
	join, err := os.ReadFile(c.Servers[0].Disk(server.JoinTokenFile))
	err = cmp.Or(err, c.Write(server.JoinTokenFile, join))
	for _, d := range c.Probes {
		err = cmp.Or(err, d.Start())
	}
	if err != nil {
		return err
	}
	return lab.Await(Patience, c.NodesAlive)
}

func (c *Cluster) startStandbys() (err error) {
	for _, d := range c.Servers[1:] {
		err = cmp.Or(err, d.Start())
	}
	if err != nil {
		return err
	}
	return lab.Await(Patience, c.Whole)
}

// NodesAlive fails unless every node is alive and runnable.
func (c *Cluster) NodesAlive() error {
	nodes, err := c.API.Nodes(context.Background())
	return cmp.Or(err, c.allAlive(nodes))
}

func (c *Cluster) allAlive(nodes []client.Node) error {
	nodes = slices.DeleteFunc(nodes, func(node client.Node) bool { return node.State != client.Alive || !node.Runnable })
	if len(nodes) < len(c.Probes) {
		return fmt.Errorf("%d of %d nodes are alive", len(nodes), len(c.Probes))
	}
	return nil
}

// Whole fails unless every server answers, just one of them leads, and every node is alive and knows of them all.
func (c *Cluster) Whole() error {
	var problems []error
	leaders := 0
	for _, d := range c.Servers {
		if problems = append(problems, d.Ready()); d.Epoch() > 0 {
			leaders++
		}
		for _, probe := range c.Probes {
			if identity, _ := os.ReadFile(probe.Disk("identity.json")); !strings.Contains(string(identity), c.Address(d.Host)+":") {
				problems = append(problems, fmt.Errorf("%v does not know of %v", probe, d))
			}
		}
	}
	if leaders != 1 {
		problems = append(problems, fmt.Errorf("%d servers lead", leaders))
	}
	return errors.Join(append(problems, c.NodesAlive())...)
}

// Leader returns the server that claims the highest epoch, and that epoch. With none, it is the first, and zero.
func (c *Cluster) Leader() (*Daemon, int64) {
	epochs := make([]int64, len(c.Servers))
	var askers sync.WaitGroup
	for i, d := range c.Servers {
		askers.Go(func() { epochs[i] = d.Epoch() })
	}
	askers.Wait()
	highest := slices.Max(epochs)
	return c.Servers[slices.Index(epochs, highest)], highest
}

// Ask calls a server's plain port from its own host, once, as the admin.
func (d *Daemon) Ask(patience time.Duration, method, path, body string, read func(*http.Response) error) error {
	request, err := http.NewRequest(method, plainURL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+d.cluster.token.Encode())
	request.Close = true
	caller := d.cluster.HTTPClient(d.Host, nil)
	caller.Timeout = patience
	response, err := caller.Do(request)
	if err != nil {
		return fmt.Errorf("%v: %w", d, err)
	}
	defer response.Body.Close()
	return read(response)
}

// Success is for Ask, where only the status matters.
func Success(response *http.Response) error { return client.ReadAnswer(response, nil) }

// Ready fails unless a server, or the leader through it, reaches the database.
func (d *Daemon) Ready() error { return d.Ask(Patience, http.MethodGet, "/readyz", "", Success) }

// Epoch is zero unless a server says promptly that it leads.
func (d *Daemon) Epoch() (epoch int64) {
	_ = d.Ask(askPatience, http.MethodGet, "/healthz", "", func(response *http.Response) (err error) {
		epoch, err = strconv.ParseInt(response.Header.Get("Huddle-Epoch"), 10, 64)
		return err
	})
	return epoch
}

// Huddle is the command line of huddle on the clients' host.
func (c *Cluster) Huddle(words ...string) (host string, command []string) {
	return c.clientHost, append([]string{"env", "HUDDLE_TOKEN=" + c.token.Encode(), "./huddle"}, words...)
}
