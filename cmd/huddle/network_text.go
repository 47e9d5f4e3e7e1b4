package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
)

func printNetwork(c cluster.Cluster, output *format) error {
	if output.isJSON() {
		return formats.Write(os.Stdout, c)
	}
	return printText(func(w io.Writer) { showNetwork(w, c) })
}

func showNetwork(w io.Writer, c cluster.Cluster) {
	switch {
	case len(c.Nodes) == 0:
		fmt.Fprintln(w, "The network has no nodes yet.")
	case len(c.Switches) == 0:
		fmt.Fprintf(w, "No tree fits these %s. Pairs that are not listed are estimated.\n\n", count(len(c.Nodes), "node"))
		row(w, "PAIR", "BANDWIDTH", "LATENCY", "SOURCE", "AGE", "NOTES")
		for _, pair := range c.Links {
			showLink(w, pair.From+" - "+pair.To, pair.Link)
		}
	default:
		showTree(w, c)
	}
	for _, ends := range c.Unreachable {
		fmt.Fprintf(w, "Unreachable: %s - %s\n", ends.From, ends.To)
	}
}

func showTree(w io.Writer, c cluster.Cluster) {
	type entry struct {
		name   string
		uplink *cluster.Uplink
	}
	below := map[string][]entry{}
	hang := func(name string, uplink *cluster.Uplink) {
		above := cmp.Or(uplink, &cluster.Uplink{}).To
		below[above] = append(below[above], entry{name, uplink})
	}
	for _, sw := range c.Switches {
		hang(sw.Name, sw.Uplink)
	}
	for _, node := range c.Nodes {
		hang(node.Name, node.Uplink)
	}
	var walk func(name, indent string)
	walk = func(name, indent string) {
		for i, child := range below[name] {
			branch, trunk := "├─ ", "│  "
			if i == len(below[name])-1 {
				branch, trunk = "└─ ", "   "
			}
			showLink(w, indent+branch+child.name, child.uplink.Link)
			walk(child.name, indent+trunk)
		}
	}
	root := below[""][0].name
	row(w, root, "UPLINK", "LATENCY", "SOURCE", "AGE", "NOTES")
	walk(root, "")
}

func showLink(w io.Writer, name string, link cluster.Link) {
	var notes []string
	if link.Stale {
		notes = append(notes, "stale")
	}
	if link.SingleFlow > 0 {
		notes = append(notes, fmt.Sprint("one flow gets ", link.SingleFlow))
	}
	if link.Load > 0 {
		notes = append(notes, fmt.Sprint("carries ", link.Load))
	}
	origin := strings.ReplaceAll(string(cmp.Or(link.Origin, cluster.Declared)), "_", " ")
	row(w, name, link.Bandwidth, link.Latency, origin, cmp.Or(ago(link.MeasuredAt), "-"), cmp.Or(strings.Join(notes, "; "), "-"))
}
