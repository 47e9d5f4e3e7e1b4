package shared

import (
	"encoding/json"
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

const (
	// Network is the kind of socket on which a probe awaits a job's ranks.
	Network = "unixpacket"
	// AddressVariable names the environment variable that holds the socket's address.
	AddressVariable = "HUDDLE_TRANSPORT"
	// Version changes with the memory's layout, or with anything that is said on a socket.
	Version = 1
	// NoFile stands for a file descriptor that is missing or closed.
	NoFile = -1

	maxMessageBytes = 32 << 10
	fileBytes       = 4
)

// Hello is all that a rank says to its probe.
type Hello struct {
	Version int `json:"version"`
	Rank    int `json:"rank"`
}

// Handout is a file for a rank, or else a Refusal.
// The first is the job's memory. Then come two sockets for each other rank, in any order.
type Handout struct {
	Refusal string `json:"refusal,omitempty"`

	Layout Layout `json:"layout,omitzero"`
	Policy string `json:"policy,omitempty"`

	Peer int `json:"peer,omitempty"`
	// Inbound says that messages come from Peer on this socket, and credits go back.
	Inbound bool `json:"inbound,omitempty"`
}

// Send sends one message, with any files.
func Send(conn *net.UnixConn, message any, files ...int) error {
	text, err := json.Marshal(message)
	if err == nil {
		_, _, err = conn.WriteMsgUnix(text, unix.UnixRights(files...), nil)
	}
	return err
}

// ReceiveHello reads a rank's message, and takes no file from it.
func ReceiveHello(conn *net.UnixConn) (hello Hello, err error) {
	text := make([]byte, maxMessageBytes)
	length, err := conn.Read(text)
	if err == nil {
		err = json.Unmarshal(text[:length], &hello)
	}
	return hello, err
}

// ReceiveHandout reads the probe's next message. A refusal is an error.
func ReceiveHandout(conn *net.UnixConn) (handout Handout, file int, err error) {
	text, rights := make([]byte, maxMessageBytes), make([]byte, unix.CmsgSpace(fileBytes))
	length, rightsLength, _, _, err := conn.ReadMsgUnix(text, rights)
	if errors.Is(err, unix.ECONNRESET) {
		// The probe left the hello unread, and its refusal comes after this error.
		length, rightsLength, _, _, err = conn.ReadMsgUnix(text, rights)
	}
	if err != nil || json.Unmarshal(text[:length], &handout) != nil {
		return handout, NoFile, errors.New("the probe has hung up")
	}
	if handout.Refusal != "" {
		return handout, NoFile, errors.New(handout.Refusal)
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:rightsLength]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			return handout, files[0], nil
		}
	}
	return handout, NoFile, errors.New("too many open files: a rank needs two for each other rank")
}
