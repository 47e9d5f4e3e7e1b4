//go:build linux

package shared

import (
	"bytes"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

const widestWindow = 4

func newRing(t rapid.TB) (*Memory, *Ring, func()) {
	layout := Layout{Size: 2, Local: []int{0}, RingBytes: widestWindow * BufferBytes}
	file, err := NewFile(layout.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	memory, err := Map(file, layout)
	if err != nil {
		t.Fatal(err)
	}
	memory.Buffers.Store(1)
	return memory, &memory.Rings[0][1], func() {
		memory.Unmap()
		unix.Close(file)
	}
}

func TestARingIsAQueueWhateverTheProbeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		memory, ring, free := newRing(t)
		defer free()
		var queue []byte
		written, length := 0, rapid.IntRange(1, 2*BufferBytes)
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				most, hadRoom := length.Draw(t, "bytes"), ring.HasRoom()
				count := ring.Write(func(room []byte) int {
					room = room[:min(len(room), most)]
					for i := range room {
						written++
						room[i] = byte(1 + written%251)
					}
					queue = append(queue, room...)
					return len(room)
				})
				if hadRoom != (count > 0) || count > 0 && len(queue) > memory.Window() || len(queue) == 0 && memory.Window() > 0 {
					t.Fatalf("wrote %d bytes, up to %d, in a window of %d", count, len(queue), memory.Window())
				}
			},
			"read": func(t *rapid.T) {
				most := length.Draw(t, "bytes")
				queue = queue[ring.Read(func(unread []byte) int {
					if !bytes.HasPrefix(queue, unread) {
						t.Fatal("the ring gives other bytes than it was given")
					}
					return min(len(unread), most)
				}):]
			},
			"resize": func(t *rapid.T) { memory.Buffers.Store(rapid.Uint32Range(1, widestWindow).Draw(t, "buffers")) },
			"halt":   func(t *rapid.T) { memory.Halted.Store(rapid.Bool().Draw(t, "halted")) },
			"reclaim": func(t *rapid.T) {
				ring.Reclaim(func(offset, length int) { clear(memory.mapped[offset:][:length]) })
				if kept := len(ring.data) - bytes.Count(ring.data, []byte{0}); kept != len(queue) {
					t.Fatalf("%d bytes are left, of which %d are unread", kept, len(queue))
				}
			},
		})
	})
}

func TestReclaimStaysInTheRingWhateverAJobWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, ring, free := newRing(t)
		defer free()
		ring.head.Store(rapid.Uint64().Draw(t, "head"))
		ring.tail.Store(rapid.Uint64().Draw(t, "tail"))
		ring.base.Store(rapid.Uint64().Draw(t, "base"))
		ring.size.Store(rapid.Uint64().Draw(t, "size"))
		ring.Reclaim(func(offset, length int) {
			if offset < ring.offset || length <= 0 || offset+length > ring.offset+len(ring.data) {
				t.Fatalf("released %d bytes at %d", length, offset)
			}
		})
	})
}
