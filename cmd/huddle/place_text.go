package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/server/placer"
)

// maxInlineRanks is the largest job whose hosts the launch command spells out.
const maxInlineRanks = 1024

// placementOutput is how a placement is to be printed.
type placementOutput struct {
	*format
	byAddress bool
}

func placementOutputFlags(cmd *cobra.Command) *placementOutput {
	output := &placementOutput{format: outputFlag(cmd, append([]string{"table"}, launchfile.Names()...)...)}
	cmd.Flags().BoolVar(&output.byAddress, "by-address", false, "with a launcher's format, write each host's address in place of its name")
	return output
}

// launchFormat returns the chosen launcher's format, or else the one that holds any mapping.
func (p *placementOutput) launchFormat() launchfile.Format {
	if chosen, err := launchfile.Lookup(p.chosen); err == nil {
		return chosen
	}
	return launchfile.Hosts
}

func (p *placementOutput) print(answer client.Placement, network cluster.Cluster) error {
	tell := teller()
	for _, warning := range answer.Warnings {
		tell("warning: " + warning)
	}
	switch p.chosen {
	case "json":
		return printJSON(answer)
	case "table":
		return printText(func(w io.Writer) { showPlacement(w, answer, network) })
	}
	tell(describeReservation(answer))
	file, err := p.launchFormat().Write(launchfile.Job{
		Hosts: launchfile.Locate(answer.Hosts, network.Nodes), CPUsPerRank: answer.PerRank.CPUs, ByAddress: p.byAddress})
	if err != nil {
		return badInput{err}
	}
	if p.chosen != launchfile.Hosts.Name {
		tell(fmt.Sprintf("Save this as %s, and launch with:\n  %s", file.Name, file.Command))
	}
	_, err = fmt.Print(file.Text)
	return err
}

func describeReservation(answer client.Placement) string {
	if answer.ID == "" {
		return ""
	}
	return fmt.Sprintf("Reserved as %s until %s.", answer.ID, answer.ExpiresAt.Local().Format(time.DateTime))
}

func showPlacement(w io.Writer, answer client.Placement, network cluster.Cluster) {
	showRanks(w, answer.Hosts, network)
	fmt.Fprintln(w)
	row(w, "COMMUNICATION", "TIME (A FLOOR)", "TOTAL")
	row(w, "this placement", seconds(answer.Cost.Time), seconds(answer.Cost.Total))
	row(w, "baseline (listed order)", seconds(answer.Baseline.Time), seconds(answer.Baseline.Total))
	row(w, "lower bound", seconds(answer.LowerBound.Time), seconds(answer.LowerBound.Total))
	fmt.Fprintf(w, "\n%s\n", describeGain(answer))
	if b := answer.Bottleneck; b != nil && b.Direction != "" {
		fmt.Fprintf(w, "Bottleneck: the link of %s, %swards, is busy for %s.\n", b.Link, b.Direction, seconds(b.Seconds))
	} else if b != nil {
		fmt.Fprintf(w, "Bottleneck: %s is busy for %s.\n", b.Link, seconds(b.Seconds))
	}
	if answer.ID != "" {
		fmt.Fprintln(w, describeReservation(answer))
	}
	switch {
	case len(answer.Hosts) <= maxInlineRanks:
		fmt.Fprintf(w, "\nLaunch in this order with:\n  %s\n", launchfile.HostsCommand(answer.Hosts, placer.HostsFile))
	case answer.ID != "":
		fmt.Fprintf(w, "\nLaunch in this order with:\n  huddle reservations show %s -o hosts > %s\n", answer.ID, placer.HostsFile)
	default:
		fmt.Fprintf(w, "\nRepeat this command with -o hosts > %s, then launch with:\n", placer.HostsFile)
	}
	fmt.Fprintf(w, "  %s\n", answer.Launch)
}

func describeGain(answer client.Placement) string {
	switch {
	case answer.NoGain:
		return "Gain: none; reordering gains nothing over the baseline."
	case answer.Gain == 0:
		return "Gain: all of the job's traffic now stays off the network."
	}
	return fmt.Sprintf("Gain: %.2fx over the baseline, in communication %s.", answer.Gain, answer.Objective)
}

func showRanks(w io.Writer, hosts []string, network cluster.Cluster) {
	switchOf, ranksOn := map[string]string{}, map[string][]int{}
	for _, node := range network.Nodes {
		if switchOf[node.Name] = "-"; node.Uplink != nil {
			switchOf[node.Name] = node.Uplink.To
		}
	}
	for rank, host := range hosts {
		ranksOn[host] = append(ranksOn[host], rank)
	}
	fmt.Fprintf(w, "%s on %s\n\n", count(len(hosts), "rank"), count(len(ranksOn), "node"))
	row(w, "NODE", "SWITCH", "RANKS")
	for rank, host := range hosts {
		if ranksOn[host][0] == rank {
			row(w, host, switchOf[host], ranges(ranksOn[host]))
		}
	}
}

// ranges writes rising numbers as "0-3,8".
func ranges(numbers []int) string {
	var parts []string
	for first, i := 0, 1; i <= len(numbers); i++ {
		if i < len(numbers) && numbers[i] == numbers[i-1]+1 {
			continue
		}
		part := strconv.Itoa(numbers[first])
		if i-1 > first {
			part += "-" + strconv.Itoa(numbers[i-1])
		}
		parts, first = append(parts, part), i
	}
	return strings.Join(parts, ",")
}
