package measure

import (
	"net"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/cluster"
)

// bufferBytes keep a link full while the receiver waits for a processor.
const bufferBytes = 2 << 20

// onSocket does nothing for a connection that has no socket of its own.
func onSocket(conn net.Conn, use func(fd int)) {
	if socket, ok := conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { use(int(fd)) })
		}
	}
}

// widenReceiver raises the low-water mark for a moment. Unlike setting the
// buffer's size, that needs no privilege and leaves the kernel free to grow it further.
func widenReceiver(conn net.Conn) {
	onSocket(conn, func(fd int) {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVLOWAT, bufferBytes)
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVLOWAT, 1)
	})
}

// acknowledgeAtOnce makes the kernel answer the next segment itself, without waiting for this process.
func acknowledgeAtOnce(conn net.Conn) {
	onSocket(conn, func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
}

// kernelRoundTrip returns the shortest round trip that the kernel has seen on the connection, or zero.
func kernelRoundTrip(conn net.Conn) (shortest time.Duration) {
	onSocket(conn, func(fd int) {
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			shortest = time.Duration(info.Min_rtt) * time.Microsecond
		}
	})
	return shortest
}

func kernelProgress(conn net.Conn) (p progress) {
	onSocket(conn, func(fd int) {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err != nil {
			return
		}
		// Segments beyond a loss have crossed the link too.
		p.delivered = int64(info.Bytes_acked) + int64(info.Sacked)*int64(info.Snd_mss)
		p.sent = int64(info.Bytes_sent)
		p.waiting = time.Duration(info.Busy_time-info.Rwnd_limited) * time.Microsecond
	})
	return p
}

// allowedCPUs lists the logical processors that this process may run on.
func allowedCPUs() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, err
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// shapedRate returns the rate of a token bucket on the whole interface, or zero.
func shapedRate(index int) cluster.Mbps {
	queues, _ := netlink.QdiscList(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: index}})
	for _, queue := range queues {
		if bucket, ok := queue.(*netlink.Tbf); ok && bucket.Parent == netlink.HANDLE_ROOT {
			return cluster.Mbps(bucket.Rate) * 8 / 1e6
		}
	}
	return 0
}
