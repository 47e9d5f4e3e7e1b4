//go:build !linux

package cosched

import (
	"errors"
	"time"
)

const whileUnread, onArrival = 0, 0

type watch struct{}

func newWatch(uint32) (*watch, error)          { return nil, errors.ErrUnsupported }
func (*watch) close()                          {}
func (*watch) hasData() bool                   { return false }
func awaitAny(_ []*watch, limit time.Duration) { time.Sleep(limit) }
func socketsOf(int) map[string]int             { return nil }
func watchSocket(int, int, ...*watch) error    { return nil }
func cpuTime(int) time.Duration                { return 0 }
