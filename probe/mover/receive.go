//go:build linux

package mover

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sync/errgroup"
)

// fetch asks for the targets on one connection. The disk catches up with whole files while the next ones arrive.
func (s *stream) fetch(ctx context.Context, targets []*target, connected func()) error {
	hello := greeting{Request: s.id, Stream: s.number}
	for _, target := range targets {
		hello.Wants = append(hello.Wants, target.want)
	}
	var helpers errgroup.Group
	ctx, hangUp := context.WithCancel(ctx)
	conn, err := s.mover.connect(ctx, *s.from.Load(), hello)
	if connected(); err == nil {
		s.trouble.Store(nil)
		helpers.Go(func() error { return s.passGrants(ctx, conn) })
		err = s.receiveAll(ctx, conn, targets, &helpers)
	}
	hangUp()
	return cmp.Or(helpers.Wait(), err)
}

// passGrants leaves a broken connection for its reader to report.
func (s *stream) passGrants(ctx context.Context, conn net.Conn) error {
	for limit := s.limit.Load(); ; limit = s.limit.Load() {
		_ = binary.Write(conn, binary.BigEndian, limit)
		select {
		case <-s.granted:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *stream) receiveAll(ctx context.Context, conn net.Conn, targets []*target, commits *errgroup.Group) error {
	chunk := make([]byte, chunkBytes)
	for _, target := range targets {
		file, err := s.openTarget(target)
		if err != nil {
			return err
		}
		// The first is made before its turn, in which a busy disk would leave the link idle.
		if !s.awaitStart(ctx) {
			if file.Close(); target.From == 0 {
				s.removePartial(target)
			}
			return ctx.Err()
		}
		matches, err := s.receive(ctx, conn, target, file, chunk)
		if err == nil && !matches {
			err = s.reject(target)
		}
		if err != nil || !matches {
			if file.Close(); err != nil {
				return err
			}
			continue
		}
		s.mover.commits <- struct{}{}
		commits.Go(func() error {
			defer func() { <-s.mover.commits }()
			err := s.place(target, file, s.overwrite)
			if target.isPlaced = !s.failsOn(err); target.isPlaced {
				s.placed.Add(1)
			}
			return err
		})
	}
	return nil
}

// receive adds to file what it lacks, and reports whether all of it then has the sender's checksum.
func (s *stream) receive(ctx context.Context, conn net.Conn, target *target, file *os.File, chunk []byte) (matches bool, err error) {
	sum := sha256.New()
	for offset := int64(0); offset < target.Size && ctx.Err() == nil; s.reach(target.At + offset) {
		var count int
		if offset < target.From {
			if count, err = file.Read(chunk[:min(chunkBytes, target.From-offset)]); err != nil {
				return false, fileError("read", target.Path, err)
			}
		} else if count, err = conn.Read(chunk[:min(chunkBytes, target.Size-offset)]); err != nil {
			return false, err
		} else if _, err := file.Write(chunk[:count]); err != nil {
			// Most often the disk is full, and should not stay so.
			s.removePartial(target)
			return false, fileError("write", target.Path, err)
		}
		sum.Write(chunk[:count])
		offset += int64(count)
	}
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if _, err := io.ReadFull(conn, chunk[:sha256.Size]); err != nil {
		return false, fmt.Errorf("no checksum came: %w", err)
	}
	return bytes.Equal(chunk[:sha256.Size], sum.Sum(nil)), nil
}

// reject makes the next pass fetch all of a file, if what was wrong may be what an earlier one left.
func (s *stream) reject(target *target) error {
	if target.exists && !s.overwrite {
		return existsError(target.Path)
	}
	s.removePartial(target)
	if target.From == 0 {
		return failf("%q arrived with a wrong checksum", target.Path)
	}
	target.differs = true
	return nil
}
