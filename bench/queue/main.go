// Command queue measures the queues on job logs, and the length of a scheduling pass.
//
//	go run ./bench/queue DATA
//
// DATA has the KTH, NASA and Atlas logs of the Parallel Workloads Archive, or a folder workloads that has.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
)

func main() {
	only := flag.String("only", "", "run the parts that match this `regexp`: reference, default, speed, pass")
	flag.Parse()
	parts, err := regexp.Compile(*only)
	if err != nil || flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: queue [-only REGEXP] DATA")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), parts); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(data string, only *regexp.Regexp) error {
	logs, err := readLogs(data)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func() error
	}{{"reference", logs.reference}, {"default", logs.compare}, {"speed", logs.speed}, {"pass", passes}} {
		if !only.MatchString(part.name) {
			continue
		}
		if err := part.run(); err != nil {
			return err
		}
	}
	return nil
}

// atMost writes a figure beside the most that it should be.
func atMost(format string, figure, target float64) string {
	verdict := "met"
	if figure > target {
		verdict = "MISSED"
	}
	return fmt.Sprintf(format+" (at most "+format+": %s)", figure, target, verdict)
}
