package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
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

// pack puts the files into the request. It reads them first, so that errors name the file.
func (f *simulateFlags) pack() (client.SimulationRequest, error) {
	request := f.whole()
	inputs, err := f.read()
	if err != nil {
		return request, err
	}
	if inputs.Network != nil {
		request.Cluster = new(inputs.Network.Cluster())
	}
	for i, path := range f.traces {
		packed, err := packTrace(path)
		if err != nil {
			return request, err
		}
		request.Trace = append(request.Trace, client.TraceFile{Name: inputs.Traces[i].Name, Data: packed})
	}
	var workload, dimemas strings.Builder
	err = errors.Join(copyText(&workload, f.workload), copyText(&dimemas, f.dimemas))
	request.Workload, request.Dimemas = workload.String(), dimemas.String()
	return request, err
}

// packTrace joins the files that an index lists, and leaves any other trace as it is.
func packTrace(path string) ([]byte, error) {
	paths, err := trace.Listed(path)
	if err != nil {
		return os.ReadFile(path)
	}
	var packed bytes.Buffer
	joined := gzip.NewWriter(&packed)
	for _, path := range paths {
		if err := copyText(joined, path); err != nil {
			return nil, err
		}
		fmt.Fprintln(joined)
	}
	err = joined.Close()
	return packed.Bytes(), err
}

func copyText(to io.Writer, path string) error {
	_, err := readIfGiven(path, func(input io.Reader) (int64, error) {
		text, err := table.Text(input, table.MaxBytes)
		if err != nil {
			return 0, err
		}
		return text.WriteTo(to)
	})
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
