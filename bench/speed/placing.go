//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/huddle-sched/huddle/bench/internal/scene"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/launchfile"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// placing returns the ways to place some traffic with the default search. It leaves out the command and the page.
func (s *stage) placing(request client.PlacementRequest, read func() (*traffic.Matrix, error)) (ways, error) {
	network, err := cluster.NewNetwork(s.tree)
	if err != nil {
		return ways{}, err
	}
	pool := placement.Pool{Fabric: placement.NewFabric(network)}
	return ways{
		library: func() error {
			matrix, err := read()
			if err != nil {
				return err
			}
			return ignore(placement.Place(s.ctx, pool, placement.Request{Traffic: matrix}))
		},
		rest: func() error { return ignore(s.API.Place(s.ctx, request)) },
	}, nil
}

func placePattern(s *stage, ranks int) (ways, error) {
	const pattern = "halo3d"
	w, err := s.placing(client.PlacementRequest{Pattern: pattern, Ranks: ranks}, func() (*traffic.Matrix, error) { return traffic.FromPattern(pattern, ranks) })
	w.command = fmt.Sprint("place --pattern ", pattern, " --ranks ", ranks)
	w.page, w.fields = "place?source="+pattern, map[string]string{"ranks": fmt.Sprint(ranks)}
	return w, err
}

// placeTraffic has each rank send to a few that are near it in a hidden order.
func placeTraffic(s *stage, ranks int) (ways, error) {
	const peers, reach, mostBytes = 8, 30, 1 << 24
	random := s.random()
	hidden := random.Perm(ranks)
	text := []byte("src,dst,bytes\n")
	for i := range ranks * peers {
		text = fmt.Appendf(text, "%d,%d,%d\n", hidden[i/peers], hidden[(i/peers+1+random.IntN(reach))%ranks], 1+random.IntN(mostBytes))
	}
	file := string(text)
	w, err := s.placing(client.PlacementRequest{TrafficText: file}, func() (*traffic.Matrix, error) { return traffic.Read(strings.NewReader(file)) })
	w.command, w.page, w.fields = "place --traffic traffic.csv", "place?source=file", map[string]string{"traffic_text": file}
	return w, errors.Join(err, s.save("traffic.csv", file))
}

// writeLaunchFile's command has to place the job first, which it does with no search.
func writeLaunchFile(s *stage, ranks int) (ways, error) {
	const name = "rankfile"
	placed, err := s.API.Place(s.ctx, client.PlacementRequest{Ranks: ranks, Pattern: "ring", Budget: "0s"})
	format, lookupErr := launchfile.Lookup(name)
	return ways{
		library: func() error {
			return ignore(format.Write(launchfile.Job{Hosts: launchfile.Locate(placed.Hosts, s.tree.Nodes)}))
		},
		command: fmt.Sprint("place --pattern ring --budget 0s -o ", name, " --ranks ", ranks),
		rest: func() error {
			return ignore(s.API.LaunchFile(s.ctx, client.LaunchFileRequest{Hosts: placed.Hosts, Format: name}))
		},
	}, errors.Join(err, lookupErr)
}

func reserve(s *stage, ranks int) (ways, error) {
	request := client.PlacementRequest{Ranks: ranks, Pattern: "ring", Budget: "0s", Reserve: "10ms"}
	return ways{
		command: fmt.Sprint("place --pattern ring --budget 0s --reserve 10ms --ranks ", ranks),
		rest:    func() error { return ignore(s.API.Place(s.ctx, request)) },
	}, nil
}

// planTransfers' page draws a plan that is already made.
func planTransfers(s *stage, pairs int) (ways, error) {
	const mostBytes = 1 << 28
	random := s.random()
	request := client.TransferRequest{Transfers: scene.Shuffle(s.tree, pairs/len(s.tree.Nodes), func() int64 { return 1 + random.Int64N(mostBytes) })}
	text, flows := []byte("src,dst,bytes\n"), []transfer.Flow{}
	for _, pair := range request.Transfers {
		text, flows = fmt.Appendf(text, "%s,%s,%d\n", pair.Src, pair.Dst, pair.Bytes), append(flows, transfer.Flow(pair))
	}
	network, networkErr := cluster.NewNetwork(s.tree)
	planned, err := s.API.SubmitTransfer(s.ctx, request)
	return ways{
		library: func() error {
			return ignore(transfer.Schedule(transfer.Network{Known: network}, flows, transfer.Auto, 0))
		},
		command: "transfer plan shuffle.csv -o json",
		rest:    func() error { return ignore(s.API.SubmitTransfer(s.ctx, request)) },
		page:    "transfers/" + planned.ID,
	}, errors.Join(networkErr, err, s.save("shuffle.csv", string(text)))
}
