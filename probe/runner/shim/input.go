//go:build linux

package shim

import (
	"os"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// feed copies the spooled input to rank 0, until it ends or the rank will have no more.
func feed(folder Folder, more Nudge, to *os.File) {
	defer to.Close()
	for offset := int64(0); ; {
		ended := folder.inputEnded()
		data, err := folder.Input().Take(offset, protocol.MaxChunk)
		switch {
		case err != nil, ended && len(data) == 0:
			return
		case len(data) == 0:
			<-more
		default:
			if _, err := to.Write(data); err != nil {
				return
			}
			offset += int64(len(data))
		}
	}
}
