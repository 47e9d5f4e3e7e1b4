package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

const (
	defaultWait = time.Minute
	tokenPoll   = 100 * time.Millisecond
)

func networkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "network",
		Short:   "Show the network as now believed",
		Example: "  huddle network --wait 60s --min-nodes 16\n  huddle network -o json > cluster.json\n  huddle network -o slurm --nodes 'n[1-64]' > topology.conf",
		Args:    cobra.NoArgs,
	}
	flags, output := cmd.Flags(), networkOutputFlags(cmd)
	file := flags.String("cluster", "", "show this cluster file instead of asking the server")
	wait := flags.Duration("wait", 0, "wait this long for the nodes to be discovered")
	minNodes := flags.Uint32("min-nodes", 1, "how many nodes to wait for; alone, it waits a minute")
	cmd.RunE = action(func(cmd *cobra.Command, _ []string) (err error) {
		if flags.Changed("min-nodes") && !flags.Changed("wait") {
			*wait = defaultWait
		}
		var believed cluster.Cluster
		if *file == "" {
			believed, err = askForNetwork(cmd.Context(), int(*minNodes), *wait)
		} else if network, readErr := readCluster(*file); readErr != nil {
			err = readErr
		} else {
			believed = network.Cluster()
		}
		if err != nil {
			return err
		}
		return output.print(believed)
	})
	cmd.AddCommand(declareCommand(), estimateCommand(), labelNodesCommand(), probingCommand(), rediscoverCommand())
	return cmd
}

func askForNetwork(ctx context.Context, nodes int, wait time.Duration) (cluster.Cluster, error) {
	deadline := time.Now().Add(wait)
	api, err := connect()
	// A local server that has only just been started has no token yet.
	for ; errors.Is(err, fs.ErrNotExist) && time.Now().Before(deadline) && ctx.Err() == nil; api, err = connect() {
		time.Sleep(tokenPoll)
	}
	if err == nil && wait > 0 {
		err = api.AwaitDiscovery(ctx, nodes, time.Until(deadline).Round(tokenPoll), discoveryTeller())
	}
	if err != nil {
		return cluster.Cluster{}, err
	}
	believed, err := api.Cluster(ctx)
	if err != nil {
		return believed, err
	}
	return believed, tellDoubts(ctx, api)
}

func discoveryTeller() func(client.Discovery) {
	tell := teller()
	return func(status client.Discovery) {
		if status.Step != "" {
			tell(fmt.Sprintf("%s joined, %d discovered: %s", count(status.Joined, "node"), status.Discovered, status.Step))
		}
	}
}

// tellDoubts says what a reader of the network should know beside it.
func tellDoubts(ctx context.Context, api *client.Client) error {
	status, err := api.Discovery(ctx)
	tell := teller()
	if pending := status.Joined - status.Discovered; pending > 0 {
		tell(fmt.Sprintf("%d of %s not discovered yet (probing: %s)", pending, count(status.Joined, "node"), status.Mode))
	}
	for _, contradiction := range status.Contradictions {
		tell("contradiction: " + contradiction)
	}
	return err
}

func declareCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "declare FILE", Short: "Replace the server's declarations with a cluster file",
		Example: "  huddle network declare cluster.yaml", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, api *client.Client, args []string) (cluster.Cluster, error) {
			network, err := readCluster(args[0])
			if err != nil {
				return cluster.Cluster{}, err
			}
			believed, err := api.Declare(ctx, network.Cluster())
			if err != nil {
				return believed, err
			}
			return believed, tellDoubts(ctx, api)
		}, showNetwork)
}

func probingCommand() *cobra.Command {
	modes := []string{string(client.ProbeFull), string(client.ProbeLatencyOnly), string(client.ProbePaused)}
	return asking(&cobra.Command{Use: "probing [full|latency-only|paused]", Short: "Show the state of measuring, or choose which tests run",
		Example: "  huddle network probing paused", Args: cobra.MaximumNArgs(1), ValidArgs: modes},
		func(ctx context.Context, api *client.Client, args []string) (client.Discovery, error) {
			if len(args) == 0 {
				return api.Discovery(ctx)
			}
			return api.SetProbeMode(ctx, client.ProbeMode(args[0]))
		}, showDiscovery)
}

func rediscoverCommand() *cobra.Command {
	return asking(&cobra.Command{Use: "rediscover", Short: "Measure the whole network afresh, as after recabling",
		Example: "  huddle network rediscover && huddle network --wait 60s", Args: cobra.NoArgs},
		func(ctx context.Context, api *client.Client, _ []string) (client.Discovery, error) {
			status, err := api.Rediscover(ctx)
			if status.Mode == client.ProbePaused {
				err = errors.New("probing is paused: the discovery starts after `huddle network probing full`")
			}
			return status, err
		}, showDiscovery)
}

func showDiscovery(w io.Writer, status client.Discovery) {
	row(w, "probing", status.Mode)
	row(w, "discovered", fmt.Sprintf("%d of %s", status.Discovered, count(status.Joined, "node")))
	row(w, "sent in tests", status.SentBytes.Rounded())
	row(w, "tests over budget", status.SkippedTests)
	row(w, "samples dropped", status.DroppedSamples)
	for _, contradiction := range status.Contradictions {
		row(w, "contradiction", contradiction)
	}
}
