//go:build linux

// Package faults runs several servers, probes and a PostgreSQL on the lab, breaks them, and checks what came of it.
package faults

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/server"
)

// Each node offers so many CPUs, and so many jobs may take turns on each.
const (
	CPUs  = 4
	Slots = 2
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

// Huddle is the command line of huddle on the clients' host.
func (c *Cluster) Huddle(words ...string) (host string, command []string) {
	return c.clientHost, append([]string{"env", "HUDDLE_TOKEN=" + c.token.Encode(), "./huddle"}, words...)
}
