package shared

import (
	"cmp"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// NewFile returns a file for a job's memory. It has no name, and no job can shorten it under the probe.
func NewFile(bytes int) (int, error) {
	file, err := unix.MemfdCreate("huddle-buffers", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return NoFile, err
	}
	if err = unix.Ftruncate(file, int64(bytes)); err == nil {
		_, err = unix.FcntlInt(uintptr(file), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		unix.Close(file)
		return NoFile, err
	}
	return file, nil
}

// Release gives the pages of a part of a file back to the kernel, which wipes them before anyone else has them.
func Release(file, offset, length int) error {
	return unix.Fallocate(file, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(offset), int64(length))
}

// SocketPair returns two connected sockets that never block.
func SocketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
}

// PeerUser returns the user at the other end, as the kernel knows it.
func PeerUser(conn *net.UnixConn) (user int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(socket uintptr) { peer, err = unix.GetsockoptUcred(int(socket), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := cmp.Or(controlErr, err); err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

// Nap sleeps for less than the millisecond that Go's timers may take.
func Nap(duration time.Duration) {
	length := unix.NsecToTimespec(int64(duration))
	_ = unix.Nanosleep(&length, nil)
}
