package measure

import (
	"net"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/cluster"
)

func kernelProgress(conn net.Conn) (p progress) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return p
	}
	_ = raw.Control(func(fd uintptr) {
		info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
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
