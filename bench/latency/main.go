// Command latency measures how well, and how fast, Huddle infers a network from a few latencies.
//
//	go run ./bench/latency DATA_FOLDER
//
// docs/latency.md says what the folder holds.
package main

import (
	"fmt"
	"os"
	"text/tabwriter"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: latency DATA_FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "latency:", err)
		os.Exit(1)
	}
}

func run(folder string) error {
	matrices, tree, err := readData(folder)
	if err != nil {
		return err
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, section := range []func(){
		func() { printErrors(out, matrices) },
		func() { printTreeErrors(out, tree) },
		func() { printRacks(out, tree) },
		func() { printTimes(out) },
	} {
		section()
		fmt.Fprintln(out)
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}
