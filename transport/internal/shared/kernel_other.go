//go:build !linux

package shared

import (
	"errors"
	"net"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

var errNotLinux = errors.New("the transport runs only on Linux")

func NewFile(int) (int, error)                              { return NoFile, errNotLinux }
func Release(_, _, _ int) error                             { return errNotLinux }
func SocketPair() ([2]int, error)                           { return [2]int{}, errNotLinux }
func PeerUser(*net.UnixConn) (int, error)                   { return 0, errNotLinux }
func Read(int, []byte) (int, error)                         { return 0, errNotLinux }
func Write(_ int, _, _ []byte) (int, error)                 { return 0, errNotLinux }
func PollBriefly([]unix.PollFd, time.Duration) (int, error) { return 0, errNotLinux }
func Yield()                                                { runtime.Gosched() }
func Nap(duration time.Duration)                            { time.Sleep(duration) }
