//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// watchArrivals notes when files that are not hidden appear in the folders. Their own times are too coarse for that.
// The function returned waits for count of them, which must be there by then.
func watchArrivals(folders []string, count int) (wait func() []time.Time, err error) {
	descriptor, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	events, watched := os.NewFile(uintptr(descriptor), "inotify"), make(chan []time.Time, 1)
	for _, folder := range folders {
		if _, err := unix.InotifyAddWatch(descriptor, folder, unix.IN_CREATE|unix.IN_MOVED_TO); err != nil {
			return nil, errors.Join(err, events.Close())
		}
	}
	go func() {
		var arrivals []time.Time
		for buffer := make([]byte, 1<<16); len(arrivals) < count; {
			size, err := events.Read(buffer)
			if err != nil {
				break
			}
			for rest := buffer[:size]; len(rest) > 0; {
				// An event ends with the length of the name that follows it.
				name := rest[unix.SizeofInotifyEvent:][:binary.NativeEndian.Uint32(rest[unix.SizeofInotifyEvent-4:])]
				if rest = rest[unix.SizeofInotifyEvent+len(name):]; len(name) > 0 && name[0] != '.' {
					arrivals = append(arrivals, time.Now())
				}
			}
		}
		watched <- arrivals
	}()
	return func() []time.Time {
		defer events.Close()
		_ = events.SetReadDeadline(time.Now().Add(time.Second))
		return <-watched
	}, nil
}
