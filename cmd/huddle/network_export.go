package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/export"
	"github.com/huddle-sched/huddle/internal/kubernetes"
	"github.com/huddle-sched/huddle/internal/wait"
)

// networkOutput is how a network is to be printed.
type networkOutput struct {
	*format
	nodes []string
}

func networkOutputFlags(cmd *cobra.Command) *networkOutput {
	choices := []string{"table"}
	for _, exported := range export.Formats() {
		choices = append(choices, exported.Name)
	}
	output := &networkOutput{format: outputFlag(cmd, choices...)}
	cmd.Flags().StringArrayVar(&output.nodes, "nodes", nil, "export exactly these nodes, such as n[1-64], with those that have no probe under a switch of their own")
	return output
}

func (n *networkOutput) print(c cluster.Cluster) error {
	for _, exported := range export.Formats() {
		if exported.Name == n.chosen {
			return n.export(c, exported)
		}
	}
	if n.nodes != nil {
		return badInput{errors.New("--nodes goes with a scheduler's format, such as -o slurm")}
	}
	return printNetwork(c, n.format)
}

func (n *networkOutput) export(c cluster.Cluster, exported export.Format) error {
	listed, err := expandHosts(n.nodes)
	if err != nil {
		return err
	}
	// The list often comes from a command, and one that failed must not strand the nodes that have no probe.
	if n.nodes != nil && len(listed) == 0 {
		return badInput{errors.New("--nodes names no node")}
	}
	network, err := cluster.NewNetwork(c)
	if err != nil {
		return err
	}
	top, err := export.Arrange(network, listed)
	if err != nil {
		return err
	}
	text, err := exported.Write(top)
	if err != nil {
		return badInput{err}
	}
	if !network.IsTree() {
		teller()("No tree fits this network, so its nodes are grouped wherever distances differ twofold.")
	}
	_, err = fmt.Print(text)
	return err
}

func labelNodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "label-nodes",
		Short: "Label the nodes of Kubernetes with their switches, and keep the labels current",
		Long: `Label each node of Kubernetes with the switches above it, and print those that changed.
It uses the pod's service account, or else the current context of $KUBECONFIG or ~/.kube/config.`,
		Example: "  huddle network label-nodes\n  huddle network label-nodes --every 30s",
		Args:    cobra.NoArgs,
	}
	flags, output := cmd.Flags(), outputFlag(cmd, "table")
	file := flags.String("cluster", "", "use this cluster file instead of asking the server")
	kubeconfig := flags.String("kubeconfig", "", "the file that says how to reach Kubernetes")
	every := flags.Duration("every", 0, "repeat this often until stopped, and outlast failures (default: once)")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) error {
		api, err := kubernetes.Connect(*kubeconfig)
		if err != nil {
			return badInput{err}
		}
		for ctx, tell := cmd.Context(), teller(); ; {
			if err := labelNodes(ctx, api, *file, output); *every == 0 {
				return err
			} else if err != nil && ctx.Err() == nil {
				tell("will try again: " + err.Error())
			}
			if !wait.For(ctx, *every) {
				return nil
			}
		}
	})
	return cmd
}

func labelNodes(ctx context.Context, api *kubernetes.Client, file string, output *format) error {
	network, err := believedNetwork(ctx, file)
	if err != nil {
		return err
	}
	changes, err := api.Relabel(ctx, network)
	if output.isJSON() {
		return errors.Join(err, printJSON(map[string]any{"changed": changes}))
	}
	return errors.Join(err, printText(func(w io.Writer) {
		for _, change := range changes {
			row(w, change.Node, "is now under", change.Labels[export.LabelKey(1)])
		}
	}))
}

// believedNetwork reads a cluster file, or else asks the server.
func believedNetwork(ctx context.Context, file string) (*cluster.Network, error) {
	if file != "" {
		return readCluster(file)
	}
	api, err := connect()
	if err != nil {
		return nil, err
	}
	defer api.Close()
	believed, err := api.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return cluster.NewNetwork(believed)
}
