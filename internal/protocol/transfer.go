package protocol

import (
	"io/fs"
	"time"
)

// TransferTask asks a probe's mover for one thing. All but a Timetable concern one request, and all may be repeated.
//
// A request has a stream for each pair of nodes: that pair's files, one after the other.
type TransferTask struct {
	Request string `json:"request,omitempty"`
	// Offer asks for the Files of the streams that the node is to send.
	Offer *Offer `json:"offer,omitempty"`
	// Expect prepares the streams that the node is to receive. They wait for their turns.
	Expect *Expect `json:"expect,omitempty"`
	// Report asks for the Progress, after at most this long: sooner if the node has finished or failed.
	Report time.Duration `json:"report_ns,omitempty"`
	// Drop ends the request. With Discard, partial files are removed too.
	Drop    bool `json:"drop,omitempty"`
	Discard bool `json:"discard,omitempty"`

	Timetable *TransferTimetable `json:"timetable,omitempty"`
}

// Submitter is who asked for a transfer.
type Submitter struct {
	// User is the Unix user that the token names, if any.
	User  string `json:"user,omitempty"`
	Admin bool   `json:"admin,omitempty"`
}

// Offer is what a node may send.
type Offer struct {
	Submitter Submitter       `json:"submitter"`
	Streams   []OfferedStream `json:"streams"`
}

// OfferedStream is files that only the node whose id is To may fetch.
type OfferedStream struct {
	Stream int      `json:"stream"`
	To     string   `json:"to"`
	Paths  []string `json:"paths"`
}

// Expect is what a node is to receive.
type Expect struct {
	Submitter Submitter `json:"submitter"`
	Overwrite bool      `json:"overwrite,omitempty"`
	// Connect opens every stream's connection at once, not at its first turn.
	Connect bool             `json:"connect,omitempty"`
	Streams []ExpectedStream `json:"streams"`
}

// ExpectedStream has the files of an OfferedStream, in the same order, under the receiver's paths.
type ExpectedStream struct {
	Stream int    `json:"stream"`
	From   Peer   `json:"from"`
	Files  []File `json:"files"`
}

// File is a regular file in a shared folder.
type File struct {
	Path string      `json:"path,omitempty"`
	Size int64       `json:"size"`
	Mode fs.FileMode `json:"mode"`
	// Modified is in Unix nanoseconds.
	Modified int64 `json:"modified"`
}

// TransferTimetable replaces the turns that a node has yet to grant.
type TransferTimetable struct {
	Round Round `json:"round"`
	// Late is how long ago the round began.
	Late time.Duration `json:"late_ns"`
	// Turns are ordered by when they are due.
	Turns []Turn `json:"turns"`
	// Peers are the nodes that the turns' successors name.
	Peers map[string]Peer `json:"peers,omitempty"`
}

// Round names a timetable. Each leader numbers its own series.
type Round struct {
	Series string `json:"series"`
	Number int    `json:"number"`
}

// Turn lets a stream go on up to Until bytes. It is granted when it is Due, or sooner once the Awaits turns before it are over.
type Turn struct {
	ID      int           `json:"id"`
	Request string        `json:"request"`
	Stream  int           `json:"stream"`
	Until   int64         `json:"until"`
	Due     time.Duration `json:"due_ns"`
	Awaits  int           `json:"awaits,omitempty"`
	Urgent  bool          `json:"urgent,omitempty"`
	Next    []Successor   `json:"next,omitempty"`
}

// Successor is a turn that awaits another. Node is empty if both have one receiver.
type Successor struct {
	Turn int           `json:"turn"`
	Due  time.Duration `json:"due_ns"`
	Node string        `json:"node,omitempty"`
}

// TransferResult answers a TransferTask.
type TransferResult struct {
	// Unknown says that the mover has lost the request, and must be told of it again.
	Unknown bool `json:"unknown,omitempty"`
	// Failure ends the request. Trouble holds it up for now.
	Failure string `json:"failure,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	// Files are those of each offered stream, without their paths.
	Files    [][]File         `json:"files,omitempty"`
	Progress []StreamProgress `json:"progress,omitempty"`
}

// StreamProgress is what has arrived of a stream.
type StreamProgress struct {
	Stream int   `json:"stream"`
	Bytes  int64 `json:"bytes"`
	// Files counts those that are in place.
	Files int `json:"files"`
}
