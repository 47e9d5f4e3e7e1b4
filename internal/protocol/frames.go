package protocol

import (
	"encoding/binary"
	"errors"
)

// Frame is a piece of a rank's output: whole lines, unless a line is very long or stays unfinished for a moment.
type Frame struct {
	// Rank is NoRank for the words of a launcher.
	Rank   int32
	Stderr bool
	Data   []byte
}

const (
	// NoRank marks output that no rank wrote.
	NoRank = -1
	// MaxFrameData bounds a Frame's Data.
	MaxFrameData = 64 << 10

	frameHeader = 8
	stderrBit   = 1 << 31
)

// Append encodes the frame after encoded.
func (f Frame) Append(encoded []byte) []byte {
	size := uint32(len(f.Data))
	if f.Stderr {
		size |= stderrBit
	}
	encoded = binary.BigEndian.AppendUint32(encoded, uint32(f.Rank))
	return append(binary.BigEndian.AppendUint32(encoded, size), f.Data...)
}

// SplitFrames decodes the whole frames at the start of encoded, and returns how many bytes they take.
func SplitFrames(encoded []byte) (frames []Frame, used int, err error) {
	for rest := encoded; len(rest) >= frameHeader; rest = encoded[used:] {
		marked := binary.BigEndian.Uint32(rest[4:])
		size := int(marked &^ stderrBit)
		if size > MaxFrameData {
			return frames, used, errors.New("a frame of output is too long")
		}
		if len(rest) < frameHeader+size {
			break
		}
		frames = append(frames, Frame{Rank: int32(binary.BigEndian.Uint32(rest)), Stderr: marked&stderrBit != 0, Data: rest[frameHeader:][:size]})
		used += frameHeader + size
	}
	return frames, used, nil
}
