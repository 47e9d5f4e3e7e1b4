package export

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/cluster/hostlist"
)

var slurmNames = naming{
	switches: regexp.MustCompile(`^\w[\w.-]{0,62}$`),
	nodes:    regexp.MustCompile(`^\w[\w.-]*$`),
	nodeRule: "Slurm's names have only letters, digits, dots, dashes and underscores",
}

func slurmChildren(s *Switch) string {
	names := make([]string, len(s.Switches))
	for i, lower := range s.Switches {
		names[i] = slurmNames.of(lower)
	}
	return hostlist.Compress(names)
}

// slurmTree writes topology.conf for topology/tree.
func slurmTree(top *Switch) (string, error) {
	var text strings.Builder
	for _, s := range top.all() {
		if s.Tier == 1 {
			fmt.Fprintf(&text, "SwitchName=%s Nodes=%s\n", slurmNames.of(s), hostlist.Compress(s.Nodes))
		} else {
			fmt.Fprintf(&text, "SwitchName=%s Switches=%s\n", slurmNames.of(s), slurmChildren(s))
		}
	}
	return text.String(), slurmNames.check(top)
}

// slurmBlocks writes topology.conf for topology/block. Slurm pairs neighbouring lines, so they follow the tree.
func slurmBlocks(top *Switch) (string, error) {
	var text strings.Builder
	for _, s := range top.leaves() {
		fmt.Fprintf(&text, "BlockName=%s Nodes=%s\n", slurmNames.of(s), hostlist.Compress(s.Nodes))
	}
	fmt.Fprintf(&text, "BlockSizes=%s\n", blockSizes(top))
	return text.String(), slurmNames.check(top)
}

// blockSizes starts with the smallest block, and adds each tier that pairing would reproduce.
func blockSizes(top *Switch) string {
	leaves := top.leaves()
	base := len(slices.MinFunc(leaves, func(a, b *Switch) int { return len(a.Nodes) - len(b.Nodes) }).Nodes)
	sizes := []string{strconv.Itoa(base)}
	for tier := 2; tier <= top.Tier; tier++ {
		groups := top.upTo(tier)
		blocks := len(groups[0].leaves())
		if bits.OnesCount(uint(blocks)) == 1 && !slices.ContainsFunc(groups, func(s *Switch) bool { return len(s.leaves()) != blocks }) {
			sizes = append(sizes, strconv.Itoa(base*blocks))
		}
	}
	return strings.Join(slices.Compact(sizes), ",")
}

// upTo returns the highest switches that are of that tier or lower. Each node is under one of them.
func (s *Switch) upTo(tier int) (groups []*Switch) {
	if s.Tier <= tier {
		return []*Switch{s}
	}
	for _, lower := range s.Switches {
		groups = append(groups, lower.upTo(tier)...)
	}
	return groups
}

// slurmYAML writes topology.yaml, with the tree as the default and the blocks for a partition to choose.
func slurmYAML(top *Switch) (string, error) {
	var text strings.Builder
	text.WriteString("- topology: huddle\n  cluster_default: true\n  tree:\n    switches:\n")
	for _, s := range top.all() {
		fmt.Fprintf(&text, "      - switch: %q\n", slurmNames.of(s))
		if s.Tier == 1 {
			fmt.Fprintf(&text, "        nodes: %q\n", hostlist.Compress(s.Nodes))
		} else {
			fmt.Fprintf(&text, "        children: %q\n", slurmChildren(s))
		}
	}
	fmt.Fprintf(&text, "- topology: huddle-blocks\n  cluster_default: false\n  block:\n    block_sizes: [%s]\n    blocks:\n", blockSizes(top))
	for _, s := range top.leaves() {
		fmt.Fprintf(&text, "      - block: %q\n        nodes: %q\n", slurmNames.of(s), hostlist.Compress(s.Nodes))
	}
	return text.String(), slurmNames.check(top)
}
