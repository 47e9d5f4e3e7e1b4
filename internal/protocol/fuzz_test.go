package protocol

import (
	"bytes"
	"crypto/ed25519"
	"testing"
)

func FuzzFrames(f *testing.F) {
	f.Add(Frame{Rank: NoRank, Stderr: true, Data: []byte("b")}.Append(Frame{Data: []byte("a\n")}.Append(nil)))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		frames, used, _ := SplitFrames(encoded)
		var again []byte
		for _, frame := range frames {
			again = frame.Append(again)
		}
		if !bytes.Equal(again, encoded[:used]) {
			t.Errorf("%x is read as %+v", encoded, frames)
		}
	})
}

func FuzzOnlyASignedSampleOpens(f *testing.F) {
	key, sample := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), Sample{Node: "a", Sequence: 1, CPU: 0.5}
	signed, _ := sample.Sign(key)
	f.Add(signed)
	f.Fuzz(func(t *testing.T, message []byte) {
		opened, err := OpenSample(message, func(string) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) })
		if (err == nil) != bytes.Equal(message, signed) || err == nil && opened != sample {
			t.Errorf("%q opens as %+v, %v", message, opened, err)
		}
	})
}
