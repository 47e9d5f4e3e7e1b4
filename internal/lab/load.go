//go:build linux

package lab

import (
	"fmt"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// cpuPeriod is short, so that a throttled host is slow rather than absent.
const cpuPeriod = 20 * time.Millisecond

// Limit confines all that starts on a host from now on to one cgroup.
func (l *Lab) Limit(host string, cpus float64, memory cluster.Bytes) error {
	return l.script("limit", host, fmt.Sprintf("%.0f", cpus*float64(cpuPeriod.Microseconds())), fmt.Sprintf("%d", memory))
}

// Spin keeps one CPU of a host busy for as long as the lab lasts.
func (l *Lab) Spin(host string) error {
	_, err := l.Start(host, "sh", "-c", "while :; do :; done")
	return err
}

// HoldMemory takes memory on a host for as long as the lab lasts.
func (l *Lab) HoldMemory(host string, size cluster.Bytes) error {
	// dd fills its buffer, and then waits on a pipe that nobody reads.
	_, err := l.Start(host, "sh", "-c", fmt.Sprintf("dd if=/dev/zero bs=%d count=1 iflag=fullblock | sleep infinity", size))
	return err
}
