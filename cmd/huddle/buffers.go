package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/probe"
	"github.com/huddle-sched/huddle/transport/pool"
)

// poolSize is a size that holds at least one buffer.
type poolSize struct{ *cluster.Bytes }

func (s poolSize) UnmarshalText(text []byte) error {
	if err := s.Bytes.UnmarshalText(text); err != nil || *s.Bytes >= pool.BufferBytes {
		return err
	}
	return fmt.Errorf("the pool needs at least one buffer of %v", cluster.Bytes(pool.BufferBytes))
}

func bufferFlags(flags *pflag.FlagSet, config *probe.BufferConfig) {
	config.Size = pool.DefaultBytes
	flags.Var(textFlag{poolSize{&config.Size}, "size"}, "buffer-pool", "memory for the messages of jobs that use package transport")
	flags.Var(textFlag{&config.Mode, "mode"}, "buffer-mode", "switch gives the pool to the jobs that are running, and divide splits it among all")
}
