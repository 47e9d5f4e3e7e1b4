//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/cluster"
)

// numbered repeats a format, in which %[1]d counts from 0 and %[2]d from 1.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"%.0[3]s", i, i+1, "")
	}
	return text.String()
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	const mostMemory = 512 * cluster.MiB
	// Joined gzip files unpack as one.
	megabytesOf := func(text string, count int) string {
		return strings.Repeat(gzipped(strings.Repeat(text, int(cluster.MiB)/len(text))), count)
	}
	d := newDesk(t)
	for _, c := range []struct{ command, file, want string }{
		{placeTraffic, "src,dst,bytes\n0,1048576,1", "above the limit of 1048575"},
		{placeTraffic, megabytesOf("x", 4096), "line 1: a line has at most 16 MiB"},
		{placeTraffic, "src,dst,bytes\n" + strings.Repeat("1,", 65537), "at most 65536 cells"},
		{planFlows, "src,dst,bytes\na,b,1e18\na,b,1e18", "line 3: the transfers add up"},
		{showCluster, "a0: &a0 [x, x]\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n", 20), "aliases expand"},
		{showCluster, "nodes: " + strings.Repeat("[", 33) + strings.Repeat("]", 33), "32 deep"},
		{showCluster, `{"nodes": ` + strings.Repeat("[", 1e6), "exceeded max depth"},
		{showCluster, "SwitchName=s Nodes=n[0-200000]", "at most 200000 hosts"},
		{showCluster, "SwitchName=s0 Nodes=n\n" + numbered("SwitchName=s%[2]d Switches=s%[1]d\n", 33), "32"},
		{showCluster, "SwitchName=s Nodes=n Switches=t\nSwitchName=t Switches=s", "F: "},
		{showCluster, "nodes: [{name: a, cpus: 1}, {name: a, cpus: 1}]", "has this name"},
		{"run --file F", "command: [a]\ninclude: [&a 'n[1-99999]'" + strings.Repeat(", *a", 1e4) + "]", "at most 200000 hosts"},
		{"run --file F", megabytesOf("#", 5), "limit of 4.0 MiB"},
		{"place --cluster two.yaml --pattern halo3d:1024x1024x2", "", "limit of 1048576 ranks"},
		{"place --cluster two.yaml --ranks 010", "", "leading zero"},
		{"probe --port 65535", "", "below 65535"},
		{"network --wait -1s", "", "must be from 0s to 24000h"},
		{"network --wait 24001h", "", "must be from 0s to 24000h"},
		{"simulate --pattern halo3d:128x128x64", "", "at most 65536 ranks"},
		{"simulate --pattern ring --level 1,2,3,4,5,6,7,8,9,10,11 --buses " + numbered("%[1]d,", 93) + "93", "", "at most 1024 combinations"},
		{"simulate --pattern ring --load NaN", "", "from 0 to 1, not NaN"},
		{"simulate --trace F", `#DIMEMAS:"a":0:65537(1),0`, "from 1 to 65536 tasks"},
		{"simulate --trace F", "65536 compute 1", "above the limit of 65535"},
		{"simulate --workload F", "; MaxProcs: 1048577\n1 0 0 1 1 -1 -1 1 1", "above the limit of 1048576"},
		{"simulate --trace sum.dim --dimemas F", dimemasStart + strings.Replace(dimemasNodes, "0, 2", "0, 200001", 1), "at most 200000 nodes"},
		{"transfer run F", "src,dst,path\n" + numbered("a,b,%[1]d\n", 100_001), "100000"},
		{launchHosts, numbered("n%[1]d\n", 200_001), "line 200001: there are more than 200000 hosts"},
	} {
		if ran := d.run(c.command, c.file); ran.status == 0 || !strings.Contains(ran.stderr, c.want) || ran.memory > mostMemory {
			t.Errorf("%.60s on %.60q: want %q, got status %d in %v: %.300s", c.command, c.file, c.want, ran.status, ran.memory.Rounded(), ran.stderr)
		}
	}
}
