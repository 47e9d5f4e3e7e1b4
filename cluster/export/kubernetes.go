package export

import (
	"fmt"
	"regexp"
	"strings"
)

// labelledTiers is fixed, since Kueue's levels cannot be changed.
const labelledTiers = 3

var kubernetesNames = naming{
	// Such a name is good for an object and for a label's value.
	switches: regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`),
	nodes:    regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`),
	nodeRule: "Kubernetes's names are DNS names in lower case",
}

// LabelKey returns the label whose value names a node's switch of that tier, from 1 for its rack to 3.
func LabelKey(tier int) string { return fmt.Sprint("huddle-sched.github.io/tier-", tier) }

// Labels returns the labels of each node. Every node has every tier: in a shallow tree one switch stands for several.
func Labels(top *Switch) map[string]map[string]string {
	labels := map[string]map[string]string{}
	for _, s := range top.leaves() {
		for _, node := range s.Nodes {
			labels[node] = map[string]string{}
		}
	}
	for tier := 1; tier <= labelledTiers; tier++ {
		for _, group := range top.upTo(tier) {
			key, value := LabelKey(tier), kubernetesNames.of(group)
			for _, s := range group.leaves() {
				for _, node := range s.Nodes {
					labels[node][key] = value
				}
			}
		}
	}
	return labels
}

func labelCommands(top *Switch) (string, error) {
	var text strings.Builder
	labels := Labels(top)
	for _, s := range top.leaves() {
		for _, node := range s.Nodes {
			fmt.Fprintf(&text, "kubectl label node %s", node)
			for tier := labelledTiers; tier > 0; tier-- {
				fmt.Fprintf(&text, " %s=%s", LabelKey(tier), labels[node][LabelKey(tier)])
			}
			text.WriteString(" --overwrite\n")
		}
	}
	return text.String(), kubernetesNames.check(top)
}

// kueueTopology is the same for every network: Kueue learns the rest from the nodes' labels.
func kueueTopology(*Switch) (string, error) {
	var text strings.Builder
	text.WriteString("apiVersion: kueue.x-k8s.io/v1beta2\nkind: Topology\nmetadata:\n  name: huddle\nspec:\n  levels:\n")
	for tier := labelledTiers; tier > 0; tier-- {
		fmt.Fprintf(&text, "    - nodeLabel: %s\n", LabelKey(tier))
	}
	text.WriteString("    - nodeLabel: kubernetes.io/hostname\n")
	return text.String(), nil
}

const (
	hyperNode = `---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata:
  name: %q
  labels:
    app.kubernetes.io/managed-by: huddle
spec:
  tier: %d
  members:
`
	hyperNodeMember = `    - type: %s
      selector:
        exactMatch:
          name: %q
`
)

func volcanoHyperNodes(top *Switch) (string, error) {
	var text strings.Builder
	for _, s := range top.all() {
		fmt.Fprintf(&text, hyperNode, kubernetesNames.of(s), s.Tier)
		for _, node := range s.Nodes {
			fmt.Fprintf(&text, hyperNodeMember, "Node", node)
		}
		for _, lower := range s.Switches {
			fmt.Fprintf(&text, hyperNodeMember, "HyperNode", kubernetesNames.of(lower))
		}
	}
	return text.String(), kubernetesNames.check(top)
}
