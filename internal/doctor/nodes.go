package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/hostlist"
)

const (
	maxSkew     = 2 * time.Second
	clockAdvice = "Huddle's timers do not mind, but dates in logs and files will mislead, so run NTP"
	// namedAtMost keeps the report of a large cluster readable.
	namedAtMost = 8
)

func describeSkew(skew time.Duration) string {
	if skew < 0 {
		return fmt.Sprint((-skew).Round(time.Second), " behind")
	}
	return fmt.Sprint(skew.Round(time.Second), " ahead of")
}

// Nodes judges what the server found.
func (r *Report) Nodes(checks []client.NodeCheck, nodes []client.Node) {
	if len(checks) == 0 {
		r.add(Warning, "nodes", "no probe has joined: start `huddle probe --join-file join.token` on each node")
		return
	}
	var silent, mute, blocked, skewed []string
	for _, check := range checks {
		if !check.Answers {
			silent = append(silent, check.Name)
			continue
		}
		if !check.Gossips {
			mute = append(mute, check.Name)
		}
		if len(check.MissedBy) > 0 {
			blocked = append(blocked, fmt.Sprintf("%s at %s from %s", check.Name, check.TestAddress, strings.Join(check.MissedBy, " and ")))
		}
		if skew := time.Duration(check.ClockSkew * float64(time.Second)); skew.Abs() > maxSkew {
			skewed = append(skewed, fmt.Sprintf("%s is %s the server", check.Name, describeSkew(skew)))
		}
	}
	r.judge(Problem, "probes", hostlist.Compress(silent), "every probe answers", "these do not answer: %s; start them, or `huddle nodes forget` them")
	r.judge(Problem, "test ports", some(blocked), "the probes reach each other", "blocked: %s; open that TCP port between the nodes")
	r.judge(Problem, "gossip", hostlist.Compress(mute), "every probe's gossip reaches the server",
		"blocked from %s: open the gossip ports, 7702 on the server and 7704 on nodes unless moved, for UDP and TCP")
	r.judge(Warning, "clocks", some(skewed), "the nodes' clocks agree with the server's", "skewed: %s; "+clockAdvice)
	r.jobs(nodes)
}

func (r *Report) jobs(nodes []client.Node) {
	var warnings []string
	lacking := map[string][]string{}
	for _, node := range nodes {
		for _, warning := range node.Warnings {
			warnings = append(warnings, node.Name+": "+warning)
		}
		for _, needed := range []string{"freezer", "memory"} {
			if node.Runnable && !slices.Contains(node.Enforces, needed) {
				lacking[needed] = append(lacking[needed], node.Name)
			}
		}
	}
	if len(warnings) > 0 {
		r.add(Warning, "probes", "%s", some(warnings))
	}
	if !slices.ContainsFunc(nodes, func(node client.Node) bool { return node.Runnable }) {
		r.add(Fine, "jobs", "no probe has --run-as, so Huddle places jobs but does not run them")
		return
	}
	const advice = "run the probe as root, or in a cgroup that is delegated to it"
	r.judge(Warning, "freezer", hostlist.Compress(lacking["freezer"]), "every node that runs jobs has the cgroup v2 freezer",
		"missing on %s, where gangs are switched with signals: mount cgroup v2, and "+advice)
	r.judge(Warning, "memory limits", hostlist.Compress(lacking["memory"]), "every such node holds jobs to their memory", "not enforced on %s: "+advice)
}

// judge adds fine if there are no culprits, and else the complaint about them.
func (r *Report) judge(verdict Verdict, check, culprits, fine, complaint string) {
	if culprits == "" {
		r.add(Fine, check, "%s", fine)
	} else {
		r.add(verdict, check, complaint, culprits)
	}
}

func some(items []string) string {
	if len(items) > namedAtMost {
		items = append(items[:namedAtMost], fmt.Sprintf("and %d more", len(items)-namedAtMost))
	}
	return strings.Join(items, "; ")
}
