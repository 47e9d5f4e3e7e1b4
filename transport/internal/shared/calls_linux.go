package shared

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls are short, and are kept from Go's scheduler. It takes a rank that loses its CPU in a call
// for one that is blocked, and then wakes its monitor thread many times a millisecond.

func result(count, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(count), nil
}

// Read reads what a socket holds.
func Read(socket int, buffer []byte) (int, error) {
	return result(unix.RawSyscall(unix.SYS_READ, uintptr(socket), uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer))))
}

// Write writes what a socket takes of a header and then a body.
func Write(socket int, header, body []byte) (int, error) {
	parts := [...]unix.Iovec{{Base: unsafe.SliceData(header)}, {Base: unsafe.SliceData(body)}}
	parts[0].SetLen(len(header))
	parts[1].SetLen(len(body))
	return result(unix.RawSyscall(unix.SYS_WRITEV, uintptr(socket), uintptr(unsafe.Pointer(&parts)), uintptr(len(parts))))
}

// PollBriefly is poll, for a time so short that other goroutines can wait too.
func PollBriefly(sockets []unix.PollFd, limit time.Duration) (int, error) {
	timeout := unix.NsecToTimespec(int64(limit))
	return result(unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&sockets[0])), uintptr(len(sockets)), uintptr(unsafe.Pointer(&timeout)), 0, 0, 0))
}

// Yield lets the other processes on this CPU run first.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
