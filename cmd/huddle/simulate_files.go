package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/coscheduler/simulator"
	"github.com/huddle-sched/huddle/coscheduler/simulator/batch"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
	"github.com/huddle-sched/huddle/internal/table"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

// readIfGiven returns nil for no path.
func readIfGiven[T any](path string, read func(io.Reader) (T, error)) (value *T, err error) {
	if path == "" {
		return nil, nil
	}
	value = new(T)
	return value, table.ReadFile(path, func(input io.Reader) error {
		*value, err = read(input)
		return err
	})
}

func (f *simulateFlags) read() (inputs study.Inputs, err error) {
	if f.cluster != "" {
		if inputs.Network, err = formats.ReadFile(f.cluster); err != nil {
			return inputs, err
		}
	}
	if inputs.Dimemas, err = readIfGiven(f.dimemas, simulator.ReadDimemas); err != nil {
		return inputs, err
	}
	for _, path := range f.traces {
		read, err := trace.ReadFile(path)
		if err != nil {
			return inputs, err
		}
		inputs.Traces = append(inputs.Traces, read)
	}
	inputs.Workload, err = readIfGiven(f.workload, batch.ReadSWF)
	return inputs, err
}

// pack puts the files into the request. It checks them first, so that errors name the file.
func (f *simulateFlags) pack() (request client.SimulationRequest, err error) {
	request = f.whole()
	if f.cluster != "" {
		network, err := formats.ReadFile(f.cluster)
		if err != nil {
			return request, err
		}
		request.Cluster = new(network.Cluster())
	}
	for _, path := range f.traces {
		packed, err := packTrace(path)
		if err != nil {
			return request, err
		}
		request.Trace = append(request.Trace, packed)
	}
	if request.Dimemas, err = checkedText(f.dimemas, simulator.ReadDimemas); err != nil {
		return request, err
	}
	request.Workload, err = checkedText(f.workload, batch.ReadSWF)
	return request, err
}

// checkedText opens the file only once, since it may be a pipe.
func checkedText[T any](path string, check func(io.Reader) (T, error)) (string, error) {
	var text strings.Builder
	_, err := readIfGiven(path, func(input io.Reader) (checked T, err error) {
		if err := copyText(&text, input); err != nil {
			return checked, err
		}
		return check(strings.NewReader(text.String()))
	})
	return text.String(), err
}

func packTrace(path string) (packed client.TraceFile, err error) {
	// A pipe can be read only once, so the server checks it.
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		packed.Data, err = os.ReadFile(path)
		return packed, err
	}
	checked, err := trace.ReadFile(path)
	if err != nil {
		return packed, err
	}
	packed.Name = checked.Name
	packed.Data, err = joinListed(path)
	return packed, err
}

// joinListed joins the files that an index lists, and leaves any other trace as it is.
func joinListed(path string) ([]byte, error) {
	paths, err := trace.Listed(path)
	if err != nil {
		return os.ReadFile(path)
	}
	var packed bytes.Buffer
	joined := gzip.NewWriter(&packed)
	for _, path := range paths {
		if err := table.ReadFile(path, func(input io.Reader) error { return copyText(joined, input) }); err != nil {
			return nil, err
		}
		fmt.Fprintln(joined)
	}
	err = joined.Close()
	return packed.Bytes(), err
}

func copyText(to io.Writer, input io.Reader) error {
	text, err := table.Decode(input, table.MaxBytes)
	if err == nil {
		_, err = io.Copy(to, text)
	}
	return err
}

func measuredNetwork(ctx context.Context) (*cluster.Network, error) {
	api, err := connect()
	if err != nil {
		return nil, err
	}
	measured, err := api.Cluster(ctx)
	if err != nil || len(measured.Nodes) == 0 {
		return nil, err
	}
	return cluster.NewNetwork(measured)
}
