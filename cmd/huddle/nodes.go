package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/hostlist"
)

func nodesCommand() *cobra.Command {
	cmd := asking(&cobra.Command{Use: "nodes", Short: "List the nodes, their state and load", Example: "  huddle nodes\n  huddle nodes drain n3", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (list client.NodeList, err error) {
			list.Nodes, err = api.Nodes(ctx)
			return list, err
		}, showNodes)
	cmd.AddCommand(
		eachNode("drain", "Keep new work off nodes", "is draining", quietly((*client.Client).Drain)),
		eachNode("resume", "Let drained nodes take work again", "takes work again", quietly((*client.Client).Resume)),
		eachNode("forget", "Remove nodes whose probes have stopped, or declared ones", "is forgotten", (*client.Client).Forget),
		eachNode("revoke", "Shut nodes' certificates out for good, and forget the nodes", "is revoked", (*client.Client).RevokeNode),
	)
	return cmd
}

type nodeChange func(api *client.Client, ctx context.Context, name string) error

func quietly(change func(*client.Client, context.Context, string) (client.Node, error)) nodeChange {
	return func(api *client.Client, ctx context.Context, name string) error {
		_, err := change(api, ctx, name)
		return err
	}
}

func eachNode(verb, summary, outcome string, change nodeChange) *cobra.Command {
	type changed struct {
		Nodes []string `json:"nodes"`
	}
	return asking(&cobra.Command{Use: verb + " NODE...", Short: summary, Example: "  huddle nodes " + verb + " n3 'gpu[1-4]'", Args: cobra.MinimumNArgs(1)},
		func(ctx context.Context, api *client.Client, args []string) (done changed, err error) {
			if done.Nodes, err = expandHosts(args); err != nil {
				return done, err
			}
			for i, name := range done.Nodes {
				if err := change(api, ctx, name); err != nil && i > 0 {
					return done, fmt.Errorf("%w (done for the %s before it)", err, count(i, "node"))
				} else if err != nil {
					return done, err
				}
			}
			return done, nil
		}, func(w io.Writer, done changed) {
			for _, name := range done.Nodes {
				fmt.Fprintln(w, name, outcome)
			}
		})
}

func expandHosts(lists []string) ([]string, error) {
	hosts, err := hostlist.Expand(strings.Join(lists, ","))
	if err != nil {
		return nil, badInput{err}
	}
	return hosts, nil
}

func showNodes(w io.Writer, list client.NodeList) {
	if len(list.Nodes) == 0 {
		fmt.Fprintln(w, "No node has joined. Start `huddle probe --join-file join.token` on each.")
		return
	}
	row(w, "NAME", "STATE", "SWITCH", "ADDRESS", "FREE CPUS", "BUSY", "MEMORY", "USED", "FREE GPUS", "RUNS AS", "SEEN")
	for _, node := range list.Nodes {
		state, busy, used := string(node.State), "-", "-"
		if node.Draining {
			state += ", draining"
		}
		if node.Usage != nil {
			busy, used = fmt.Sprintf("%.1f", node.Usage.BusyCPUs), node.Usage.UsedMemory.Rounded()
		}
		row(w, node.Name, state, node.Switch, node.Address, fmt.Sprint(node.FreeCPUs, "/", node.CPUs), busy,
			node.Memory.Rounded(), used, fmt.Sprint(node.FreeGPUs, "/", node.GPUs), cmp.Or(node.RunAs, "-"), ago(node.LastSeen))
	}
	for _, node := range list.Nodes {
		for _, warning := range node.Warnings {
			row(w, "Warning from "+node.Name+": "+warning)
		}
	}
}
