//go:build linux

package mover

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// nearby is the longest round trip within one site.
	nearby = 2 * time.Millisecond
	// grantPatience is how long a receiver's writes may go unacknowledged. A sender's may wait on a slow disk for any time.
	grantPatience = 20 * time.Second
)

// keepAlive notices within seconds a peer that has vanished.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 5}

// tune does what the kernel allows; a transfer works without it.
func tune(conn *net.TCPConn, writePatience time.Duration) {
	_ = conn.SetKeepAliveConfig(keepAlive)
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(descriptor uintptr) {
		socket := int(descriptor)
		_ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(writePatience.Milliseconds()))
		// BBR sizes its window by the shortest round trip. On a short path it so starves whenever its acknowledgements queue behind other data.
		control, _ := unix.GetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION)
		info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err == nil && control == "bbr" && time.Duration(info.Min_rtt)*time.Microsecond < nearby {
			_ = unix.SetsockoptString(socket, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "cubic")
		}
	})
}
