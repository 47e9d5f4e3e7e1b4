package formats_test

import (
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
)

// pathsIn reads a file, and returns the way from each node to the root.
func pathsIn(file string) (string, error) {
	described, err := formats.Read(strings.NewReader(file))
	if err != nil {
		return "", err
	}
	network, err := cluster.NewNetwork(described)
	if err != nil {
		return "", err
	}
	var paths []string
	for node := range network.Nodes() {
		var names []string
		for vertex := node; vertex != cluster.NoParent; vertex = network.Parent(vertex) {
			names = append(names, network.Name(vertex))
		}
		paths = append(paths, strings.Join(names, "/"))
	}
	return strings.Join(paths, " "), nil
}

func TestTopologyConf(t *testing.T) {
	const clean = "n1/s1/top n2/s1/top n3/s2/top"
	for name, file := range map[string]string{
		"a tree": "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n3\nSwitchName=top Switches=s[1-2]\n",
		"as people save it": "\ufeff# racks\r\n\r\n switchname = top  SWITCHES=\"s1,s2\" LinkSpeed=900 # spine\r\n" +
			"SwitchName=s1 \\\r\n  Nodes=n1,\\\r\nn2\r\nSwitchName=s2\tNodes=n3\\",
		"a fat tree":  "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n[2-3]\nSwitchName=top Switches=s[1-2]\nSwitchName=twin Switches=s[1-2]",
		"two islands": "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n3",
		"blocks":      "BlockSizes=1,2\nBlockName=s1 Nodes=n[1-2]\nBlockName=s2 Nodes=n3\nBlockName=spare",
	} {
		if got, err := pathsIn(file); err != nil || got != clean {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestBadTopologyConf(t *testing.T) {
	for rest, cause := range map[string]string{
		"SwitchName=s1 Nodes=n2":    `line 2: "s1" is defined twice`,
		"SwitchName=s2 Switches=s9": `line 2: there is no switch "s9"`,
		"SwitchName=s2 Nodes=n[2-":  "line 2: the brackets",
		"SwitchName=s2 Node=n2":     `line 2: "Node" is none of`,
		"Nodes=n2":                  "line 2: the line has no SwitchName",
		"Include racks.conf":        "line 2: \"Include racks.conf\" is not a setting",
		"SwitchName=a Switches=s1,b\nSwitchName=b Switches=a":      "loop",
		"SwitchName=s2 Nodes=s1":                                   "another node or switch has this name",
		strings.Repeat("SwitchName=s2 Nodes=n[1-200000]\n", 10000): "line 11: the lists name more than",
	} {
		if _, err := pathsIn("SwitchName=s1 Nodes=n1\n" + rest); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: got %v, want an error about %s", rest, err, cause)
		}
	}
}

func FuzzTopologyConf(f *testing.F) {
	f.Add("s1 Nodes=n[1-2] # rack\nSwitchName=top \\\nSwitches=s1")
	f.Fuzz(func(t *testing.T, rest string) {
		if paths, err := pathsIn("SwitchName=" + rest); err == nil && paths != "" && !strings.Contains(paths, "/") {
			t.Errorf("no node of %s has a switch", paths)
		}
	})
}
