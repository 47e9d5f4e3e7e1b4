//go:build linux

// Package daemon runs the real binary's server in a process of its own, on loopback.
package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/server"
)

// Daemon is a server under test. Its files are in Dir, which goes when it stops.
type Daemon struct {
	Dir, URL              string
	AdminToken, JoinToken string
	API                   *client.Client
	Process               *exec.Cmd
}

// Start returns once the server answers.
func Start(ctx context.Context, binary lab.Binary) (_ *Daemon, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Daemon{URL: "http://" + free.Addr().String()}
	if d.Dir, err = os.MkdirTemp("", "huddle-bench"); err != nil {
		return nil, errors.Join(err, free.Close())
	}
	d.Process = d.Command("server", "--data-dir", d.Dir, "--listen", free.Addr().String(), "--port", "0")
	if err := errors.Join(free.Close(), os.WriteFile(d.Process.Path, binary, 0o700), d.Process.Start()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(d.Dir))
	}
	err = lab.Await(time.Minute, func() error {
		d.AdminToken, d.JoinToken = d.readToken(server.AdminTokenFile), d.readToken(server.JoinTokenFile)
		if d.API, err = client.New(d.AdminToken, d.URL); err == nil {
			_, err = d.API.Discovery(ctx)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, d.Stop())
	}
	return d, nil
}

func (d *Daemon) readToken(name string) string {
	text, _ := os.ReadFile(filepath.Join(d.Dir, name))
	return strings.TrimSpace(string(text))
}

// Command prepares a run of huddle in Dir, which reaches this server and no other, and ends when this process does.
func (d *Daemon) Command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(d.Dir, "huddle"), args...)
	command.Dir, command.Env = d.Dir, append(os.Environ(), "HUDDLE_TOKEN="+d.AdminToken, "HUDDLE_SERVER=")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return command
}

// Stop ends the server and removes its files.
func (d *Daemon) Stop() error { return errors.Join(End(d.Process), os.RemoveAll(d.Dir)) }

// End stops a server or a probe, and waits for it.
func End(command *exec.Cmd) error {
	return errors.Join(command.Process.Signal(syscall.SIGTERM), command.Wait())
}
