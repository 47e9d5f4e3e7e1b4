//go:build linux

package mover

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/internal/wait"
)

const chunkBytes = 64 << 10

// offered is the files of a stream, as they were when it was offered.
type offered struct {
	to    string
	files []protocol.File
}

func (r *request) offer(streams []protocol.OfferedStream) (described [][]protocol.File, err error) {
	offers := map[int]offered{}
	for _, stream := range streams {
		files := make([]protocol.File, len(stream.Paths))
		for i, path := range stream.Paths {
			source, found, err := r.openRegular(path)
			if err != nil {
				return nil, err
			}
			source.Close()
			files[i] = found
		}
		offers[stream.Stream] = offered{stream.To, slices.Clone(files)}
		for i := range files {
			files[i].Path = ""
		}
		described = append(described, files)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offered = offers
	return described, nil
}

func (r *request) offeredTo(peer string, hello greeting) ([]protocol.File, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	offer := r.offered[hello.Stream]
	return offer.files, offer.to == peer && !slices.ContainsFunc(hello.Wants, func(w want) bool {
		return w.Index < 0 || w.Index >= len(offer.files) || w.From < 0 || w.From > offer.files[w.Index].Size
	})
}

// sender writes a stream as far as its receiver allows.
type sender struct {
	folder
	out *bufio.Writer
	// limit is the latest grant, which may be lower than the one before. granted is closed when the receiver hangs up.
	limit   atomic.Int64
	granted chan struct{}
	chunk   []byte
}

func (r *request) send(conn net.Conn, files []protocol.File, wants []want) {
	s := &sender{folder: r.folder, out: bufio.NewWriterSize(conn, chunkBytes+sha256.Size), granted: make(chan struct{}, 1), chunk: make([]byte, chunkBytes)}
	go func() {
		defer close(s.granted)
		for limit := int64(0); binary.Read(conn, binary.BigEndian, &limit) == nil; wait.Nudge(s.granted) {
			s.limit.Store(limit)
		}
	}()
	for _, want := range wants {
		if err := s.sendFile(files[want.Index], want); err != nil {
			r.failsOn(err)
			return
		}
	}
	// To hang up on an unread grant would reset the connection, and lose what is still on its way.
	for open := s.out.Flush() == nil; open; {
		_, open = <-s.granted
	}
}

func (s *sender) sendFile(file protocol.File, want want) error {
	source, _, err := s.openRegular(file.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	sum := sha256.New()
	for offset := int64(0); offset < file.Size; {
		// What the receiver has already is read only for the checksum.
		end, out := want.From, io.Discard
		if offset >= want.From {
			limit, err := s.awaitGrant(want.At + offset)
			if err != nil {
				return err
			}
			end, out = min(file.Size, limit-want.At), s.out
		}
		chunk := s.chunk[:min(chunkBytes, end-offset)]
		if _, err := io.ReadFull(source, chunk); err != nil {
			return cmp.Or(checkUnchanged(source, file), fileError("read", file.Path, err))
		}
		if _, err := out.Write(chunk); err != nil {
			return err
		}
		sum.Write(chunk)
		offset += int64(len(chunk))
	}
	if err := checkUnchanged(source, file); err != nil {
		return err
	}
	_, err = s.out.Write(sum.Sum(nil))
	return err
}

// awaitGrant returns a limit beyond position.
func (s *sender) awaitGrant(position int64) (int64, error) {
	for {
		if limit := s.limit.Load(); limit > position {
			return limit, nil
		}
		if err := s.out.Flush(); err != nil {
			return 0, err
		}
		if _, open := <-s.granted; !open {
			return 0, net.ErrClosed
		}
	}
}

func checkUnchanged(source *os.File, file protocol.File) error {
	if info, err := source.Stat(); err != nil || info.Size() != file.Size || info.ModTime().UnixNano() != file.Modified {
		return failf("%q changed while it was being sent", file.Path)
	}
	return nil
}
