// Package shared is what a job and its probe agree on: the layout of the job's memory, and the words of joining.
package shared

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// BufferBytes is the size of one buffer of the pool, and so the worth of one credit.
const BufferBytes = 4 << 10

// cacheLine keeps apart the words that different processes write.
const cacheLine = 64

// Layout describes one job's memory on one node. It has a ring from every rank to each local one.
type Layout struct {
	Size int `json:"size"`
	// Local lists the ranks on this node.
	Local []int `json:"local"`
	// RingBytes is the widest that a window can be. A ring takes up memory only as far as it is used.
	RingBytes int `json:"ring_bytes"`
}

// Channels counts the rings that are in use: a rank needs none to reach itself.
func (l Layout) Channels() int { return len(l.Local) * (l.Size - 1) }

func (l Layout) rings() int { return len(l.Local) * l.Size }

func (l Layout) controlBytes() int {
	bytes := cacheLine + len(l.Local)*int(unsafe.Sizeof(Rank{})) + l.rings()*int(unsafe.Sizeof(counters{}))
	return (bytes/BufferBytes + 1) * BufferBytes
}

// Bytes is the length of the memory.
func (l Layout) Bytes() int { return l.controlBytes() + l.rings()*l.RingBytes }

// Orders are what the probe tells the job's ranks.
type Orders struct {
	// Buffers is how many each channel may fill.
	Buffers atomic.Uint32
	// Halted is the notice of a switch. While it is set, no rank starts a packet.
	Halted atomic.Bool
}

// Rank is what a rank tells the probe and its neighbours.
type Rank struct {
	// InCall says that the rank is sending or receiving, and so will soon empty its rings.
	InCall atomic.Bool
	// Whoever fills a ring of this rank, or empties one that it fills, clears the matching wish and rings its bell.
	WantsData, WantsRoom atomic.Bool
	_                    [cacheLine - 3*unsafe.Sizeof(atomic.Bool{})]byte
}

// Memory is one process's view of a job's memory.
type Memory struct {
	*Orders
	// Ranks go with Layout.Local.
	Ranks []Rank
	// Rings has, for each of Ranks, a ring from each rank of the job.
	Rings [][]Ring
	// Orphaned says that the probe is gone. No one would lift a halt then, and no one takes pages away.
	Orphaned bool
	// MetHalt is set whenever Window finds the job halted. No bell rings at the end of a halt.
	MetHalt bool

	mapped []byte
}

// Map maps a job's memory.
func Map(file int, layout Layout) (*Memory, error) {
	mapped, err := unix.Mmap(file, 0, layout.Bytes(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("mapping the job's buffers: %w", err)
	}
	m := &Memory{mapped: mapped}
	orders, _ := carve[Orders](mapped, 1)
	ranks, rest := carve[Rank](mapped[cacheLine:], len(layout.Local))
	counts, _ := carve[counters](rest, layout.rings())
	m.Orders, m.Ranks = &orders[0], ranks

	rings := make([]Ring, layout.rings())
	for i := range rings {
		offset := layout.controlBytes() + i*layout.RingBytes
		rings[i] = Ring{counters: &counts[i], memory: m, offset: offset, data: mapped[offset:][:layout.RingBytes]}
	}
	for i := range ranks {
		m.Rings = append(m.Rings, rings[i*layout.Size:][:layout.Size])
	}
	return m, nil
}

func carve[T any](memory []byte, count int) (values []T, rest []byte) {
	values = unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count)
	return values, memory[count*int(unsafe.Sizeof(values[0])):]
}

// Window returns how many bytes a channel may hold now.
func (m *Memory) Window() int {
	if m.Halted.Load() && !m.Orphaned {
		m.MetHalt = true
		return 0
	}
	return int(m.Buffers.Load()) * BufferBytes
}

// Unmap ends this view.
func (m *Memory) Unmap() { _ = unix.Munmap(m.mapped) }
