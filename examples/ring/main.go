// Ring adds up the ranks' numbers by passing them round a ring.
//
//	go build ./examples/ring
//	huddle run --ranks 4 --cosched sb -- ./ring
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"

	"github.com/huddle-sched/huddle/transport"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	job, err := transport.Join(context.Background())
	if err != nil {
		return err
	}
	defer job.Close()
	next, previous := (job.Rank()+1)%job.Size(), (job.Rank()+job.Size()-1)%job.Size()

	var sum uint64
	message := binary.BigEndian.AppendUint64(nil, uint64(job.Rank()))
	for range job.Size() {
		if err := job.Send(next, message); err != nil {
			return err
		}
		if message, err = job.Receive(previous); err != nil {
			return err
		}
		sum += binary.BigEndian.Uint64(message)
	}
	fmt.Printf("rank %d of %d: the sum is %d\n", job.Rank(), job.Size(), sum)
	return nil
}
