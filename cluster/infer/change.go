package infer

import (
	"fmt"

	"github.com/huddle-sched/huddle/cluster"
)

// Kind names a sort of Change.
type Kind string

// The changes that a pass can find.
const (
	LinkDegraded    Kind = "link_degraded"
	LinkRecovered   Kind = "link_recovered"
	NodeMoved       Kind = "node_moved"
	PairUnreachable Kind = "pair_unreachable"
)

// Change is a difference between what was believed and what was measured.
type Change struct {
	Kind Kind
	// Subject is a node, or the lower end of a link.
	Subject string
	// Other is the far end of a pair, or the switch that a node moved to.
	Other    string
	Was, Now cluster.Mbps
}

func (c Change) String() string {
	link := "the uplink of " + c.Subject
	if c.Other != "" {
		link = "the path between " + c.Subject + " and " + c.Other
	}
	switch c.Kind {
	case LinkDegraded:
		return fmt.Sprintf("%s fell from %v to %v", link, c.Was, c.Now)
	case LinkRecovered:
		return fmt.Sprintf("%s rose from %v to %v", link, c.Was, c.Now)
	case NodeMoved:
		return fmt.Sprintf("%s is now under %s", c.Subject, c.Other)
	default:
		return link + " carries no traffic"
	}
}

// A link must move by this much before it is news. Noise stays well inside.
const (
	fellBelow = 0.75
	roseAbove = 1 / fellBelow
)

// compare reports a link's new rate as a change, if it is one.
func (p *pass) compare(subject, other string, was, now cluster.Mbps) {
	change := Change{Kind: LinkDegraded, Subject: subject, Other: other, Was: was, Now: now}
	if now > was {
		change.Kind = LinkRecovered
	}
	if was > 0 && differs(was, now) {
		p.changes = append(p.changes, change)
	}
}

func differs(expected, got cluster.Mbps) bool {
	return got < fellBelow*expected || got > roseAbove*expected
}
