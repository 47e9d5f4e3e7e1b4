//go:build linux

package main

// feature is one thing that Huddle does. Its job has perNode units for each node of the cluster.
type feature struct {
	name    string
	perNode float64
	unit    string
	prepare func(s *stage, size int) (ways, error)
}

func (f *feature) size(nodes int) int { return max(1, int(f.perNode*float64(nodes))) }

// features are timed in this order: those that need an idle cluster come before those that fill it.
var features = []feature{
	{"Start-up", 1, "nodes", startUp},
	{"Nodes", 1, "nodes", listNodes},
	{"The network", 1, "nodes", showNetwork},
	{"The network, from a file", 1, "nodes", readNetwork},
	{"Export for Slurm", 1, "nodes", exportAs("slurm")},
	{"Export for Volcano", 1, "nodes", exportAs("volcano")},
	{"Latency estimates", 512, "pairs", estimateLatency},
	{"Placing a pattern", 4, "ranks", placePattern},
	{"Placing a traffic file", 4, "ranks", placeTraffic},
	{"Launch files", 8, "ranks", writeLaunchFile},
	{"Reserving", 1, "ranks", reserve},
	{"Transfer plans", 16, "pairs", planTransfers},
	{"Simulating a log", 80, "jobs", simulateWideJobs},
	{"Simulating a log, as the machine grows", 80, "jobs", simulateSmallJobs},
	{"Simulating a trace", 0.5, "ranks", simulateTrace},
	{"Running a job", 1.0 / nodesPerRank, "ranks", runJob},
	{"Logs", 100, "lines", readLogs},
	{"The matrix", 1, "running jobs", showMatrix},
	{"Listing all jobs", 1 + queuedPerNode, "jobs", listJobs},
	{"Metrics", 1, "nodes", readMetrics},
	{"Submitting one job", queuedPerNode, "queued", submitOne},
	{"Submitting many jobs", queuedPerNode, "jobs", submitMany},
}
