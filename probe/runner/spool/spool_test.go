package spool

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestAStreamSurvivesRestartsAndIsFreedAsItIsRead(t *testing.T) {
	s, random := Spool(filepath.Join(t.TempDir(), "spool")), rand.NewChaCha8([32]byte{})
	stream, draw := make([]byte, 5*segmentBytes), rand.New(random)
	_, _ = random.Read(stream)
	var read []byte
	for writer := s.Writer(); len(read) < len(stream); {
		switch draw.IntN(5) {
		case 0:
			writer.Close()
			writer = s.Writer()
		case 1, 2:
			rest := stream[writer.End():]
			if err := writer.Append(rest[:min(len(rest), draw.IntN(segmentBytes/4))]); err != nil {
				t.Fatal(err)
			}
		default:
			data, err := s.Take(int64(len(read)), draw.IntN(segmentBytes/4))
			if first, _ := s.Bounds(); err != nil || int64(len(read))-first > 2*segmentBytes {
				t.Fatalf("at byte %d, all from %d is kept: %v", len(read), first, err)
			}
			read = append(read, data...)
		}
		if first, end := s.Bounds(); end != writer.End() || !writer.Holds(end-first) || writer.Holds(end-first+1) {
			t.Fatalf("the spool has bytes %d to %d, but its writer thinks %+v", first, end, writer)
		}
	}
	if !bytes.Equal(read, stream) {
		t.Error("the stream has changed")
	}
}

func TestMendCutsOffAnUnfinishedWrite(t *testing.T) {
	s := Spool(t.TempDir())
	writer := s.Writer()
	defer writer.Close()
	if err := writer.Append([]byte("whole\nhal")); err != nil {
		t.Fatal(err)
	}
	err := s.Mend(func(segment []byte) int { return bytes.LastIndexByte(segment, '\n') + 1 })
	if data, _ := s.Take(0, 100); err != nil || string(data) != "whole\n" {
		t.Errorf("%q is left: %v", data, err)
	}
}
