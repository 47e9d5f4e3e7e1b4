package main

import (
	"github.com/spf13/pflag"

	"github.com/huddle-sched/huddle/probe"
)

func bufferFlags(*pflag.FlagSet, *probe.BufferConfig) {}
