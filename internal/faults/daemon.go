//go:build linux

package faults

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/probe/runner/confine"
	"github.com/huddle-sched/huddle/server"
)

// Role is what a Daemon is.
type Role string

// The roles.
const (
	Database Role = "database"
	Server   Role = "server"
	Probe    Role = "probe"
)

// Daemon is a server, a probe or PostgreSQL, with a host and a disk of its own.
type Daemon struct {
	Role    Role
	Host    string
	cluster *Cluster
	// Each of these is held by one fault at a time.
	inProcess, inClock, inDisk sync.Mutex

	mu sync.Mutex
	// runs are all of its processes so far.
	runs []*lab.Process
}

var asPostgres = []string{"setpriv", "--reuid", "postgres", "--regid", "postgres", "--clear-groups"}

func (d *Daemon) String() string { return fmt.Sprint(d.Role, " ", d.Host) }

func (d *Daemon) command() []string {
	c := d.cluster
	switch d.Role {
	case Database:
		return []string{filepath.Join(c.postgres, "postgres"),
			"-D", d.Disk("data"), "-k", "", "-h", c.Address(d.Host), "--max_wal_size=8MB", "--min_wal_size=2MB", "--checkpoint_warning=0",
			"--log_checkpoints=off", "--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"}
	case Server:
		return append([]string{"XDG_DATA_HOME=" + d.Disk(), "./huddle", "server", "--data-dir", d.Disk(), "--bind", c.Address(d.Host), "--database-url", c.DatabaseURL(),
			"--probing", "latency-only", "--slots", fmt.Sprint(Slots), "--grace", "1s"}, c.config.ServerFlags...)
	}
	return []string{"./huddle", "probe", "--data-dir", d.Disk(), "--join-file", server.JoinTokenFile, "--cpus", fmt.Sprint(CPUs), "--run-as", "self"}
}

// Start starts the daemon, on whatever its disk holds.
func (d *Daemon) Start() (err error) {
	var settings []string
	if d.cluster.config.Clocks {
		if settings, err = d.clockSettings(); err != nil {
			return err
		}
	}
	var account []string
	if d.Role == Database {
		account = asPostgres
	}
	process, err := d.cluster.Start(d.Host, slices.Concat(account, []string{"env"}, settings, d.command())...)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.runs = append(d.runs, process)
	}
	return err
}

// Process returns the latest, or nil.
func (d *Daemon) Process() *lab.Process {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.runs) == 0 {
		return nil
	}
	return d.runs[len(d.runs)-1]
}

// Memory is what the daemon's process has resident, less its program and other files. It is zero if that has ended.
func (d *Daemon) Memory() cluster.Bytes {
	process, err := procfs.NewProc(d.Process().Pid)
	if err != nil {
		return 0
	}
	status, _ := process.NewStatus()
	return cluster.Bytes(status.RssAnon)
}

// Signal reaches all of PostgreSQL's processes, but none of a probe's shims.
func (d *Daemon) Signal(signal syscall.Signal) {
	process := d.Process()
	if process == nil || !process.Running() {
		return
	}
	if d.Role == Database {
		_ = process.Signal(syscall.SIGSTOP) // It must start and collect no child meanwhile.
		for _, child := range confine.Descendants(process.Pid) {
			_ = syscall.Kill(child, signal)
		}
	}
	_ = process.Signal(signal) // It may just have ended.
}

// Kill is kill -9, and waits for the end.
func (d *Daemon) Kill() {
	d.Signal(syscall.SIGKILL)
	d.Process().Stop(syscall.SIGKILL)
}

// Stop ends the daemon in an orderly way.
func (d *Daemon) Stop() {
	if process := d.Process(); process != nil {
		d.Signal(syscall.SIGCONT)
		process.Stop(syscall.SIGINT)
	}
}

// revive does what an init system would for a daemon that has ended by itself, and says so if it had no right to.
// PostgreSQL may, on a full disk, and so may a server that found no database when it started.
func (d *Daemon) revive() error {
	if !d.inProcess.TryLock() {
		return nil
	}
	defer d.inProcess.Unlock()
	ended := d.Process()
	if ended.Running() {
		return nil
	}
	log := ended.Log()
	if err := d.Start(); err != nil || d.Role == Database || d.Role == Server && !strings.Contains(log, "msg=ready") && !strings.Contains(log, "goroutine ") {
		return err
	}
	const lastWords = 2000
	return fmt.Errorf("%v ended by itself: %s", d, log[max(0, len(log)-lastWords):])
}

// Logs returns all that the daemons have printed.
func (c *Cluster) Logs() string {
	var logs strings.Builder
	for _, d := range c.Daemons() {
		d.mu.Lock()
		for _, run := range d.runs {
			fmt.Fprintf(&logs, "== %v\n%s", d, run.Log())
		}
		d.mu.Unlock()
	}
	return logs.String()
}
