package transport

import "encoding/binary"

const (
	// A channel carries each message's length, and then its bytes.
	headerBytes = 8
	// maxBacklog bounds what a waiting rank takes in before it is asked for, beyond one message from each peer.
	maxBacklog = 64 << 20
	// messageOverhead makes empty messages count towards the backlog too.
	messageOverhead = 64
)

// inbox has the messages from one peer that have left the pool, and wait for Receive.
type inbox struct {
	messages [][]byte
	// spare is memory that the caller offers for the next message.
	spare []byte

	header     [headerBytes]byte
	headerRead int
	body       []byte
	bodyRead   int
}

func backlogOf(length int) int { return length + messageOverhead }

func (p *peer) hasMessage() bool { return len(p.messages) > 0 }

func (j *Job) admits(p *peer) bool { return j.backlog < maxBacklog || !p.hasMessage() }

// assemble adds bytes to the message that is arriving, and returns how many belong to it.
func (j *Job) assemble(p *peer, bytes []byte) (used int) {
	if p.headerRead < headerBytes {
		used = copy(p.header[p.headerRead:], bytes)
		if p.headerRead += used; p.headerRead < headerBytes {
			return used
		}
		length := int(binary.LittleEndian.Uint64(p.header[:]))
		if p.body = p.spare; cap(p.body) < length {
			p.body = make([]byte, length)
		}
		p.body, p.spare = p.body[:length], nil
		j.backlog += backlogOf(length)
	}
	copied := copy(p.body[p.bodyRead:], bytes[used:])
	if p.bodyRead += copied; p.bodyRead == len(p.body) {
		p.inbox = inbox{messages: append(p.messages, p.body)}
	}
	return used + copied
}

func (j *Job) nextMessage(p *peer) []byte {
	message := p.messages[0]
	p.messages[0] = nil
	if len(p.messages) == 1 {
		p.messages = p.messages[:0] // This keeps the queue's memory for the next.
	} else {
		p.messages = p.messages[1:]
	}
	j.backlog -= backlogOf(len(message))
	return message
}
