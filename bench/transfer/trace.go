//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"

	"github.com/huddle-sched/huddle/coscheduler/transfer"
	"github.com/huddle-sched/huddle/internal/table"
)

const (
	traceFile = "transfers/FB2010-1Hr-150-0.txt"
	megabyte  = 1 << 20
)

// coflow is a request of the trace. It arrives so many seconds after the start.
type coflow struct {
	arrival float64
	flows   []transfer.Flow
}

func readTrace(path string) (coflows []coflow, err error) {
	err = table.ReadFile(path, func(file io.Reader) (err error) {
		text := bufio.NewReader(file)
		scan := func(format string, into ...any) {
			if err == nil {
				_, err = fmt.Fscanf(text, format, into...)
			}
		}
		var ports, count, id, senders, receivers, node int
		var milliseconds, megabytes float64
		for scan("%d %d", &ports, &count); err == nil && len(coflows) < count; {
			scan("\n%d %g %d", &id, &milliseconds, &senders)
			var sources []string
			for len(sources) < senders && err == nil {
				scan(" %d", &node)
				sources = append(sources, strconv.Itoa(node))
			}
			next := coflow{arrival: milliseconds / 1000}
			for scan(" %d", &receivers); receivers > 0 && err == nil; receivers-- {
				scan(" %d:%g", &node, &megabytes)
				for _, src := range sources {
					next.flows = append(next.flows, transfer.Flow{Src: src, Dst: strconv.Itoa(node), Bytes: int64(megabytes * megabyte / float64(senders))})
				}
			}
			coflows = append(coflows, next)
		}
		return err
	})
	return coflows, err
}
