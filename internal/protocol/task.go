package protocol

import (
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Task asks a probe for one thing.
type Task struct {
	ID uint64 `json:"id"`
	// Ping asks for the latency to each peer.
	Ping []Peer `json:"ping,omitempty"`
	// Send asks for a bandwidth test.
	Send *Send `json:"send,omitempty"`
	// Observe asks how busy the node is over the next moment.
	Observe bool `json:"observe,omitempty"`
	// Sample asks for the sample that gossip has failed to bring.
	Sample bool `json:"sample,omitempty"`
	// Date asks what the node's clock says.
	Date bool `json:"date,omitempty"`
	// Transfer is for the mover.
	Transfer *TransferTask `json:"transfer,omitempty"`
	// Orders come with no ID, and get no Result.
	Orders *Orders `json:"orders,omitempty"`
}

// Peer is another node's test port.
type Peer struct {
	ID      string `json:"id"`
	Address string `json:"address"`
}

// Send is a set of flows that run together.
type Send struct {
	// Delay leaves every sender of a round time to connect, so that all start together.
	Delay    time.Duration `json:"delay_ns"`
	Duration time.Duration `json:"duration_ns"`
	Flows    []Flow        `json:"flows"`
}

// Flow is one or more TCP streams to a peer.
type Flow struct {
	To       Peer          `json:"to"`
	Streams  int           `json:"streams"`
	MaxBytes cluster.Bytes `json:"max_bytes"`
}

// NoAnswer is the latency to a peer that could not be reached.
const NoAnswer cluster.Microseconds = -1

// Result answers the Task with the same ID.
type Result struct {
	ID uint64 `json:"id"`
	// Received is when the task came, on the probe's own monotonic clock.
	Received time.Duration `json:"received_ns"`
	Date     time.Time     `json:"date,omitzero"`
	// Latencies are one way: half the shortest round trip.
	Latencies []cluster.Microseconds `json:"latencies_us,omitempty"`
	Flows     []FlowResult           `json:"flows,omitempty"`
	Activity  *Activity              `json:"activity,omitempty"`
	Sample    *Sample                `json:"sample,omitempty"`
	Transfer  *TransferResult        `json:"transfer,omitempty"`
	// Report answers no task.
	Report *Report `json:"report,omitempty"`
}

// FlowResult is the outcome of one Flow. A zero Rate means that it failed.
type FlowResult struct {
	Rate cluster.Mbps  `json:"rate_mbps"`
	Sent cluster.Bytes `json:"sent"`
	// The rate holds from Opened to Closed, on the same clock as Received.
	Opened time.Duration `json:"opened_ns"`
	Closed time.Duration `json:"closed_ns"`
	// Starved says that the sender or the receiver, not the network, held the flow back.
	Starved bool `json:"starved,omitempty"`
}

// Activity is what a node was doing while no test ran.
type Activity struct {
	Traffic cluster.Mbps `json:"traffic_mbps"`
	// CPU is the share of the node's processors in use, from 0 to 1.
	CPU float64 `json:"cpu"`
}
