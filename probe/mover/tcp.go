//go:build linux

package mover

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// nearby is the longest round trip within one site.
const nearby = 2 * time.Millisecond

// keepAlive notices within seconds a peer that has vanished.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5}

// tune does what the kernel allows; a transfer works without it.
func tune(conn *net.TCPConn) {
	_ = conn.SetKeepAliveConfig(keepAlive)
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	// BBR sizes its window by the shortest round trip. On a short path it so starves whenever its acknowledgements queue behind other data.
	_ = raw.Control(func(descriptor uintptr) {
		socket := int(descriptor)
		control, _ := unix.GetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION)
		info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err == nil && control == "bbr" && time.Duration(info.Min_rtt)*time.Microsecond < nearby {
			_ = unix.SetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "cubic")
		}
	})
}
