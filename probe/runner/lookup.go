//go:build linux

package runner

import "github.com/huddle-sched/huddle/probe/runner/shim"

// LookUpUser returns the ids of a Unix user.
func LookUpUser(name string) (shim.User, error) { return lookUpUser(name) }
