// Package traffic describes who talks to whom in a job, from patterns and from files.
package traffic

// Limits on a job, all far above real use.
const (
	MaxRanks = 1 << 20
	MaxFlows = 20_000_000
	// MaxVolume bounds the bytes, and the messages, of one flow.
	MaxVolume = 1 << 56
)

// Matrix is a job's traffic: the sum of its flows and its exchanges.
type Matrix struct {
	Ranks int
	// Flows may repeat a pair or join a rank to itself, and come in any order.
	Flows     []Flow
	Exchanges []Exchange
}

// Flow is what one rank sends to another.
type Flow struct {
	Src, Dst        int32
	Bytes, Messages int64
}

// Exchange is an all-to-all, kept as its members so that its size is not their square.
// Each member sends Bytes, in Messages messages, to each other member.
type Exchange struct {
	Ranks           []int32
	Bytes, Messages int64
}
