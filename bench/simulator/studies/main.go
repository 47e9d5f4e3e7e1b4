//go:build linux

// Command studies writes docs/studies.md and its figures. Run it as root, from the top of the checkout:
//
//	go run ./bench/simulator/studies -data DATA_FOLDER
//
// Every figure of the page, and every verdict on an expectation, comes from the run.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"text/template"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/coscheduler/simulator/trace"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

//go:embed page.md.tmpl
var layout string

// page is the parts that the layout names, and the files of the figures.
type page struct {
	mix     []*trace.Trace
	parts   map[string]string
	figures map[string][]byte
}

func main() {
	data := flag.String("data", "", "the `folder` that holds traces/{cg,mg,ft}.A.16.tar.gz")
	docs := flag.String("docs", "docs", "the `folder` to write to")
	harness.Main("none: the page is written whole", 3, append([]string{"taskset"}, lab.MPIPrograms...), func(b *harness.Bench) error {
		if *data == "" {
			return errors.New("give the data folder with -data")
		}
		p := &page{parts: map[string]string{}, figures: map[string][]byte{}}
		for _, program := range []string{"cg", "mg", "ft"} {
			read, err := trace.ReadFile(filepath.Join(*data, "traces", program+".A.16.tar.gz"))
			if err != nil {
				return err
			}
			read.Name, p.mix = program, append(p.mix, read)
		}
		for _, section := range []func() error{p.levels, p.load, p.bandwidth, p.buses, p.buffers, func() error { return p.lab(b) }} {
			if err := section(); err != nil {
				return err
			}
		}
		return p.write(*docs)
	})
}

func (p *page) write(docs string) error {
	var text bytes.Buffer
	if err := template.Must(template.New("").Option("missingkey=error").Parse(layout)).Execute(&text, p.parts); err != nil {
		return err
	}
	err := errors.Join(os.MkdirAll(filepath.Join(docs, "studies"), 0o755), os.WriteFile(filepath.Join(docs, "studies.md"), text.Bytes(), 0o644))
	for name, figure := range p.figures {
		err = errors.Join(err, os.WriteFile(filepath.Join(docs, "studies", name+".svg"), figure, 0o644))
	}
	fmt.Println(p.parts["labTable"] + "\n\n" + p.parts["labVerdict"])
	return err
}

// simulate lets the textbook matrix admit the jobs, so that a level is always filled.
func simulate(request client.SimulationRequest, traces ...*trace.Trace) ([]client.SimulationResult, error) {
	request.Queue = []string{"gang"}
	planned, err := study.Parse(request, study.Inputs{Traces: traces})
	if err != nil {
		return nil, err
	}
	report, err := planned.Run(context.Background(), study.Options{Workers: runtime.GOMAXPROCS(0)})
	return report.Results, err
}
