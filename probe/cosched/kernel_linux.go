package cosched

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// What a watch reports: sockets for as long as they have unread data, or once each time that more arrives.
const (
	whileUnread = unix.EPOLLIN | unix.EPOLLRDHUP
	onArrival   = whileUnread | unix.EPOLLET
)

const eventsAtOnce = 64

// watch is an epoll set of another process's sockets. Asking it costs one call, however many sockets the node has.
type watch struct {
	epoll  int
	events uint32
}

func newWatch(events uint32) (*watch, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &watch{epoll, events}, nil
}

func (w *watch) close() {
	if w != nil {
		unix.Close(w.epoll)
	}
}

func (w *watch) hasData() bool {
	var events [eventsAtOnce]unix.EpollEvent
	count, _ := unix.EpollWait(w.epoll, events[:], 0)
	// A socket that has ended counts as readable for ever.
	return slices.ContainsFunc(events[:max(count, 0)], func(event unix.EpollEvent) bool { return event.Events == unix.EPOLLIN })
}

// awaitAny sleeps until a watch has something to report, or the time is up. It may return sooner.
func awaitAny(watches []*watch, limit time.Duration) {
	files := make([]unix.PollFd, len(watches))
	for i, w := range watches {
		files[i] = unix.PollFd{Fd: int32(w.epoll), Events: unix.POLLIN}
	}
	timeout := unix.NsecToTimespec(int64(max(limit, 0)))
	_, _ = unix.Ppoll(files, &timeout, nil)
}

// socketsOf returns the file descriptor of each of a process's sockets, by the socket's name.
func socketsOf(pid int) map[string]int {
	folder, sockets := fmt.Sprintf("/proc/%d/fd/", pid), map[string]int{}
	entries, _ := os.ReadDir(folder) // The process may have ended.
	for _, entry := range entries {
		if name, _ := os.Readlink(folder + entry.Name()); strings.HasPrefix(name, "socket:") {
			sockets[name], _ = strconv.Atoi(entry.Name())
		}
	}
	return sockets
}

// watchSocket adds another process's socket to the watches that are not nil.
// The copy is never read, and is closed at once: the watch lasts, and the peer still sees the owner's close.
func watchSocket(pid, number int, watches ...*watch) error {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return unlessGone(err)
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, number, 0)
	if err != nil {
		return unlessGone(err)
	}
	defer unix.Close(socket)
	for _, w := range watches {
		if w != nil {
			err = cmp.Or(err, unix.EpollCtl(w.epoll, unix.EPOLL_CTL_ADD, socket, &unix.EpollEvent{Events: w.events}))
		}
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EBADF) {
		return nil
	}
	return err
}

// cpuTime reads a process's CPU clock, whose id is made as clock_getcpuclockid(3) makes it.
func cpuTime(pid int) time.Duration {
	const clockBits, schedulerClock = 3, 2
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<clockBits|schedulerClock), &used)
	return time.Duration(used.Nano())
}
