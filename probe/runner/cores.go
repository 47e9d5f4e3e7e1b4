//go:build linux

package runner

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	anyShift = -1
	// claimsAt is the offset in the null device at which probes lock a byte for each core that they use.
	// Every user may lock that file, a lock goes with its process, and no file is left behind.
	claimsAt   = 0x48554444 << 16
	mostClaims = 4096
)

// cores maps the CPUs that a node offers to the machine's cores, round-robin.
// A node that offers only some starts where other probes on the machine have left room, and stays there while it has jobs.
type cores struct {
	// threads are the logical processors of each core.
	threads [][]int
	offered int

	mu           sync.Mutex
	users, shift int
	claim        *os.File
}

// acquire returns the core, counted round and round, at which the node's CPUs start until release.
// An adopted job names the one that it has.
func (c *cores) acquire(shift int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users++; c.users > 1 || c.offered >= len(c.threads) {
		return c.shift
	}
	c.claim, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0) // Without it no lock succeeds, and any core will do.
	for c.shift = max(shift, 0); !c.lock() && shift == anyShift && c.shift < mostClaims; {
		c.shift++
	}
	return c.shift
}

func (c *cores) lock() bool {
	return unix.FcntlFlock(c.claim.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: claimsAt + int64(c.shift), Len: int64(c.offered)}) == nil
}

func (c *cores) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users--; c.users == 0 && c.claim != nil {
		c.claim.Close()
	}
}

// processors returns the machine's logical processors for some of the node's CPUs.
func (c *cores) processors(cpus []int, shift int) (all []int) {
	for _, cpu := range cpus {
		all = append(all, c.threads[(cpu+shift)%len(c.threads)]...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
