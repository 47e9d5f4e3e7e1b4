// Package launchfile writes a placement as the files and commands that launchers take.
package launchfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

// Host is the node of one rank.
type Host struct {
	Name string
	// Address, if known, stands in for a name that is no host name, such as "rack1/n2".
	Address string
}

// Locate returns the named hosts with the addresses that the nodes have.
func Locate(names []string, nodes []cluster.Node) []Host {
	addresses := make(map[string]string, len(nodes))
	for _, node := range nodes {
		addresses[node.Name] = node.Address
	}
	hosts := make([]Host, len(names))
	for rank, name := range names {
		hosts[rank] = Host{name, addresses[name]}
	}
	return hosts
}

// hostName matches what means nothing but a host in any launcher's file.
var hostName = regexp.MustCompile(`^[\w.-]+$`)

// word returns what a launcher's file calls the host.
func (h Host) word() string {
	if h.Address != "" && !hostName.MatchString(h.Name) {
		return h.Address
	}
	return h.Name
}

// Job is a placed job.
type Job struct {
	// Hosts has the host of each rank.
	Hosts []Host
	// CPUsPerRank is one when zero.
	CPUsPerRank int
	ByAddress   bool
}

// File is a job in one format.
type File struct {
	// Name is the name that Command expects the file under.
	Name, Text string
	// Command is for a POSIX shell, and starts the ranks in their order.
	Command string
	// Order is what the file calls the host of each rank.
	Order Order
}

// Write returns the job's file, or says why the format cannot hold it.
func (f Format) Write(job Job) (File, error) {
	order, err := f.order(job)
	if err == nil {
		err = f.Shape.check(order)
	}
	if err != nil {
		return File{}, fmt.Errorf("the %s format cannot hold this job: %w", f.Name, err)
	}
	lines := f.lines(order, max(job.CPUsPerRank, 1))
	return File{Name: f.file, Text: strings.Join(lines, "\n") + "\n", Command: f.command(order, f.file), Order: order}, nil
}

func (f Format) order(job Job) (Order, error) {
	switch {
	case len(job.Hosts) == 0:
		return nil, errors.New("it has no ranks")
	case job.CPUsPerRank < 0 || job.CPUsPerRank > cluster.MaxCPUs:
		return nil, fmt.Errorf("CPUs per rank must be from 1 to %d, not %d", cluster.MaxCPUs, job.CPUsPerRank)
	case job.ByAddress && f.namesOnly:
		return nil, errors.New("its launcher knows nodes by name, not by address")
	}
	order, named := make(Order, len(job.Hosts)), map[string]string{}
	for rank, host := range job.Hosts {
		word, err := f.word(host, job.ByAddress)
		if err != nil {
			return nil, fmt.Errorf("the host of rank %d: %w", rank, err)
		}
		if other, seen := named[word]; seen && other != host.Name {
			return nil, fmt.Errorf("%q and %q would both be written as %s", other, host.Name, word)
		}
		order[rank], named[word] = word, host.Name
	}
	return order, nil
}

func (f Format) word(host Host, byAddress bool) (string, error) {
	word := host.word()
	switch {
	case f.namesOnly:
		word = host.Name
	case byAddress && host.Address == "":
		return "", fmt.Errorf("%q has no known address", host.Name)
	case byAddress:
		word = host.Address
	}
	if err := cluster.CheckName(word); err != nil || f.anyName || hostName.MatchString(word) {
		return word, err
	}
	return "", fmt.Errorf("%q has more than letters, digits, dots, dashes and underscores, which the launcher would misread", word)
}

// Order has the host of each rank, as its launcher calls it.
type Order []string

// Block is a run of consecutive ranks on one host.
type Block struct {
	Host  string
	Ranks int
}

// Blocks returns the runs, in rank order.
func (o Order) Blocks() (blocks []Block) {
	for rank, host := range o {
		if rank == 0 || host != o[rank-1] {
			blocks = append(blocks, Block{Host: host})
		}
		blocks[len(blocks)-1].Ranks++
	}
	return blocks
}

// Shape is the kind of mapping that a format can express.
type Shape string

// The shapes.
const (
	// Any mapping of ranks to hosts.
	Any Shape = "any"
	// Contiguous keeps each host's ranks consecutive.
	Contiguous Shape = "contiguous"
	// Equal is Contiguous with as many ranks on every host.
	Equal Shape = "equal"
)

func (s Shape) check(order Order) error {
	if s == Any {
		return nil
	}
	blocks, seen, rank := order.Blocks(), map[string]bool{}, 0
	for _, block := range blocks {
		if seen[block.Host] {
			return fmt.Errorf("each node's ranks must be consecutive, but rank %d returns to %s: place it with --contiguous", rank, block.Host)
		}
		seen[block.Host] = true
		rank += block.Ranks
	}
	if odd := slices.IndexFunc(blocks, func(b Block) bool { return b.Ranks != blocks[0].Ranks }); s == Equal && odd >= 0 {
		return fmt.Errorf("every node must have as many ranks, but %s has %d and %s has %d: place it with a --ranks-per-node that divides %d",
			blocks[0].Host, blocks[0].Ranks, blocks[odd].Host, blocks[odd].Ranks, len(order))
	}
	return nil
}
