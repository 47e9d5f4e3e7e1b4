//go:build linux

package gang

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/huddle-sched/huddle/transport"
)

const (
	burst = 6
	// Sizes are spread evenly over the powers of two up to this one.
	largestPower = 17
)

// Chatter has every rank send bursts of messages of many sizes to every other, until rank 0 finds that it is enough.
// It checks each byte, so a message that is lost, repeated, reordered or damaged is an error. It counts those received.
func Chatter(job *transport.Job, isEnough func(received int) bool) (received int, err error) {
	noise := make([]byte, 2<<largestPower)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var scratch, got []byte
	compose := func(from, to, number int) []byte {
		random := rand.New(rand.NewPCG(uint64(from*job.Size()+to), uint64(number)))
		body := noise[random.IntN(len(noise)/2):][:random.IntN(1<<random.IntN(largestPower+1))]
		scratch = append(binary.AppendUvarint(scratch[:0], uint64(number)), body...)
		return scratch
	}

	for first := 0; ; first += burst {
		for i := range burst * job.Size() {
			to := i % job.Size()
			if err := job.Send(to, compose(job.Rank(), to, first+i/job.Size())); err != nil {
				return received, err
			}
		}
		for i := range burst * job.Size() {
			from, number := i%job.Size(), first+i/job.Size()
			if got, err = job.ReceiveInto(got, from); err != nil {
				return received, err
			}
			if !bytes.Equal(got, compose(from, job.Rank(), number)) {
				return received, fmt.Errorf("rank %d did not get message %d of rank %d as it was sent", job.Rank(), number, from)
			}
			if from != job.Rank() {
				received++
			}
		}
		if stop, err := agree(job, isEnough(received)); stop || err != nil {
			return received, err
		}
	}
}

// agree returns rank 0's opinion on every rank.
func agree(job *transport.Job, opinion bool) (bool, error) {
	for to := 0; job.Rank() == 0 && to < job.Size(); to++ {
		if err := job.Send(to, fmt.Append(nil, opinion)); err != nil {
			return false, err
		}
	}
	answer, err := job.Receive(0)
	return string(answer) == "true", err
}
