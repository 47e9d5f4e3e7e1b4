//go:build linux

// Package sockets samples the kernel's counts of what a job's ranks send over TCP.
package sockets

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// mostSockets bounds the memory for a job that opens connections without end.
const mostSockets = 1 << 17

// Sampler has the last sight of each socket, by its inode.
type Sampler map[uint32]protocol.Socket

// Sample reads the counts of the sockets that each rank's processes hold now.
func (s Sampler) Sample(processes map[int32][]int) {
	owners := map[uint32]int32{}
	for rank, ids := range processes {
		for _, id := range ids {
			for _, inode := range heldBy(id) {
				owners[inode] = rank
			}
		}
	}
	if len(owners) == 0 {
		return
	}
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		all, _ := netlink.SocketDiagTCPInfo(family) // An interrupted dump is good as far as it goes.
		for _, socket := range all {
			diagnosis, counts := socket.InetDiagMsg, socket.TCPInfo
			rank, owned := owners[diagnosis.INode]
			_, seen := s[diagnosis.INode]
			if !owned || counts == nil || diagnosis.ID.DestinationPort == 0 || (!seen && len(s) >= mostSockets) {
				continue
			}
			sent := int64(counts.Bytes_sent - counts.Bytes_retrans)
			s[diagnosis.INode] = protocol.Socket{
				Rank:   rank,
				Local:  endpoint(diagnosis.ID.Source, diagnosis.ID.SourcePort),
				Remote: endpoint(diagnosis.ID.Destination, diagnosis.ID.DestinationPort),
				Sent:   sent, Received: int64(counts.Bytes_received),
				// TCP knows no messages, but each tends to end in a segment that is not full.
				Messages: max(0, int64(counts.Data_segs_out)-sent/max(1, int64(counts.Snd_mss))),
			}
		}
	}
}

// Seen returns every socket that was ever sampled.
func (s Sampler) Seen() []protocol.Socket { return slices.Collect(maps.Values(s)) }

func heldBy(process int) (inodes []uint32) {
	dir := fmt.Sprintf("/proc/%d/fd", process)
	descriptors, _ := os.ReadDir(dir)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(filepath.Join(dir, descriptor.Name()))
		var inode uint32
		if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
			inodes = append(inodes, inode)
		}
	}
	return inodes
}

func endpoint(ip net.IP, port uint16) netip.AddrPort {
	address, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(address.Unmap(), port)
}
