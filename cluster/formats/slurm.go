package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/hostlist"
	"github.com/huddle-sched/huddle/internal/table"
)

// maxSlurmChildren bounds the names in all of a file's lists. A fat tree repeats many.
const maxSlurmChildren = 10 * cluster.MaxNodes

var (
	slurmStart   = regexp.MustCompile(`(?i)\A(?:\s|#[^\r\n]*[\r\n])*(?:SwitchName|BlockName|BlockSizes)\s*=`)
	slurmSetting = regexp.MustCompile(`^(\w+)\s*=\s*("[^"]*"|\S+)\s*`)
)

// slurmSwitch is a line of topology.conf: a switch, or a block.
type slurmSwitch struct {
	name            string
	line            int
	nodes, switches []string
}

// readSlurm reads topology.conf. That has no figures, so each node gets one CPU and every link is assumed.
func readSlurm(data []byte) (cluster.Cluster, error) {
	var listed []slurmSwitch
	var text strings.Builder
	lines, children := table.NewLines(bytes.NewReader(data)), 0
	for more := true; more; {
		more = lines.Next()
		if more {
			content, _, _ := strings.Cut(string(lines.Bytes()), "#")
			content, continued := strings.CutSuffix(strings.TrimRight(content, " \t"), `\`)
			if text.WriteString(content); continued {
				continue
			}
		}
		s, err := parseSlurmSwitch(strings.TrimSpace(text.String()))
		text.Reset()
		if children += len(s.nodes) + len(s.switches); err != nil {
			lines.Failf("%w", err)
		} else if children > maxSlurmChildren {
			lines.Failf("the lists name more than %d nodes and switches", maxSlurmChildren)
		} else if s.line = lines.Line(); s.name != "" {
			listed = append(listed, s)
		}
	}
	if err := lines.Err(); err != nil {
		return cluster.Cluster{}, err
	}
	return slurmCluster(listed)
}

func parseSlurmSwitch(text string) (s slurmSwitch, err error) {
	for text != "" && err == nil {
		setting := slurmSetting.FindStringSubmatch(text)
		if setting == nil {
			return s, fmt.Errorf("%.40q is not a setting such as Nodes=n[1-4]", text)
		}
		switch value := strings.Trim(setting[2], `"`); strings.ToLower(setting[1]) {
		case "switchname", "blockname":
			s.name, err = value, cluster.CheckName(value)
		case "nodes":
			s.nodes, err = hostlist.Expand(value)
		case "switches":
			s.switches, err = hostlist.Expand(value)
		case "linkspeed", "blocksizes": // A link's speed has no unit, and Slurm ignores it too.
		default:
			err = fmt.Errorf("%.40q is none of SwitchName, BlockName, Nodes, Switches, LinkSpeed and BlockSizes", setting[1])
		}
		text = text[len(setting[0]):]
	}
	if err == nil && s.name == "" && len(s.nodes)+len(s.switches) > 0 {
		err = errors.New("the line has no SwitchName or BlockName")
	}
	return s, err
}

// slurmCluster makes one tree. What is listed under several switches, as in a fat tree, stays under the first.
func slurmCluster(listed []slurmSwitch) (c cluster.Cluster, err error) {
	above, err := slurmParents(listed)
	if err != nil {
		return c, err
	}
	isNode, used := map[string]bool{}, map[string]bool{}
	for _, s := range listed {
		for _, node := range s.nodes {
			if isNode[node] {
				continue
			}
			isNode[node] = true
			c.Nodes = append(c.Nodes, cluster.Node{Name: node, CPUs: 1, Uplink: assumedUplink(s.name)})
			for name := s.name; name != "" && !used[name]; name = above[name] {
				used[name] = true
			}
		}
	}
	for _, s := range listed {
		if used[s.name] {
			c.Switches = append(c.Switches, cluster.Switch{Name: s.name, Uplink: assumedUplink(above[s.name])})
		}
	}
	top := "top"
	for isNode[top] || used[top] {
		top += "-switch"
	}
	c.Switches = underOneRoot(c.Switches, top)
	return c, nil
}

// underOneRoot joins blocks, or separate trees, under a new switch.
func underOneRoot(switches []cluster.Switch, top string) []cluster.Switch {
	var roots []*cluster.Switch
	for i := range switches {
		if switches[i].Uplink == nil {
			roots = append(roots, &switches[i])
		}
	}
	if len(roots) < 2 {
		return switches
	}
	for _, root := range roots {
		root.Uplink = assumedUplink(top)
	}
	return append(switches, cluster.Switch{Name: top})
}

// slurmParents returns the switch above each one, which is empty for a root.
func slurmParents(listed []slurmSwitch) (map[string]string, error) {
	above := map[string]string{}
	for _, s := range listed {
		if _, twice := above[s.name]; twice {
			return nil, fmt.Errorf("line %d: %q is defined twice", s.line, s.name)
		}
		above[s.name] = ""
	}
	for _, s := range listed {
		for _, lower := range s.switches {
			earlier, defined := above[lower]
			if !defined {
				return nil, fmt.Errorf("line %d: there is no switch %q", s.line, lower)
			}
			above[lower] = cmp.Or(earlier, s.name)
		}
	}
	return above, nil
}

func assumedUplink(to string) *cluster.Uplink {
	if to == "" {
		return nil
	}
	return &cluster.Uplink{To: to, Link: cluster.Worst(nil)}
}
