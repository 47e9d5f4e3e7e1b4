package main

import (
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/probe"
	"github.com/huddle-sched/huddle/transport/pool"
)

func bufferFlags(flags *pflag.FlagSet, config *probe.BufferConfig) {
	config.Size = pool.DefaultBytes
	flags.Var(textFlag{&config.Size, "size"}, "buffer-pool", "memory for the messages of jobs that use package transport")
	flags.Var(textFlag{&config.Mode, "mode"}, "buffer-mode", "switch gives the pool to the jobs that are running, and divide splits it among all")
}
