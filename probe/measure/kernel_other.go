//go:build !linux

package measure

import (
	"errors"
	"net"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// allowedCPUs fails, so no probe starts and the functions below are never reached.
func allowedCPUs() ([]int, error) { return nil, errors.New("probes run on Linux only") }

func kernelProgress(net.Conn) progress { return progress{} }

func shapedRate(int) cluster.Mbps { return 0 }

func widenReceiver(net.Conn) {}

func acknowledgeAtOnce(net.Conn) {}

func kernelRoundTrip(net.Conn) time.Duration { return 0 }
