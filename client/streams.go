package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	maxInputPiece  = 1 << 20
	reconnectPause = 500 * time.Millisecond
)

// Output is one line of /v1/jobs/{id}/logs?format=json.
type Output struct {
	Position int64  `json:"position,omitempty" doc:"If set, ?from= this goes on after this line."`
	Rank     int32  `json:"rank" doc:"-1 for the words of a launcher."`
	Stderr   bool   `json:"stderr,omitempty"`
	Data     []byte `json:"data,omitempty"`
	Dropped  int64  `json:"dropped,omitempty" doc:"About so many bytes are missing here: they were over the cap, or on a node that was lost."`
	Job      *Job   `json:"job,omitempty" doc:"The job: when following, as its state or reason changes. A final state is the last line."`
}

// InputTaken answers a piece of input.
type InputTaken struct {
	Offset int64 `json:"offset" doc:"How much of the input the server has."`
}

// Reading says how to read a job's output.
type Reading struct {
	// Follow goes on until the job has ended, through any loss of the server.
	Follow bool
	// Attach makes the job wait for this reader, rather than drop output.
	Attach bool
	// Lost, if set, is told when a follower loses the server.
	Lost func(error)
}

// Logs passes each line of a job's output to each, once.
func (c *Client) Logs(ctx context.Context, id string, reading Reading, each func(Output) error) error {
	var from int64
	var refusal error
	for {
		path := fmt.Sprintf("%s/logs?format=json&follow=%t&attach=%t&from=%d", jobPath(id), reading.Follow, reading.Attach, from)
		err := c.stream(ctx, path, func(body io.Reader) error {
			// Lines are held back until one has a position, so that none is passed on twice.
			var held []Output
			for decoder := jsontext.NewDecoder(body); ; {
				var line Output
				if err := json.UnmarshalDecode(decoder, &line); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				if held = append(held, line); line.Position == 0 && line.Job == nil {
					continue
				}
				for _, line := range held {
					if refusal = each(line); refusal != nil {
						return refusal
					}
				}
				from, held = max(from, line.Position), held[:0]
			}
		})
		if !reading.Follow || refusal != nil || !mayPass(err) || !wait.For(ctx, reconnectPause) {
			return err
		}
		if reading.Lost != nil {
			reading.Lost(err)
		}
	}
}

// mayPass reports whether a failure is one that waiting can cure.
func mayPass(err error) bool {
	problem, answered := errors.AsType[*Problem](err)
	return err != nil && (!answered || problem.Status >= http.StatusTooManyRequests)
}

// persist repeats a call through any loss of the server.
func persist(ctx context.Context, try func() error) error {
	for {
		if err := try(); !mayPass(err) || !wait.For(ctx, reconnectPause) {
			return err
		}
	}
}

// SendInput copies input to rank 0 of a job that was submitted with Stdin, through any loss of the server.
func (c *Client) SendInput(ctx context.Context, id string, input io.Reader) error {
	piece := make([]byte, maxInputPiece)
	for offset, end := int64(0), false; !end; {
		size, err := input.Read(piece)
		if end = errors.Is(err, io.EOF); err != nil && !end {
			return err
		}
		for taken := (InputTaken{Offset: -1}); taken.Offset < offset+int64(size); {
			err := persist(ctx, func() error {
				return c.send(ctx, http.MethodPost, fmt.Sprintf("%s/input?offset=%d&end=%t", jobPath(id), offset, end), piece[:size],
					func(response *http.Response) error { return ReadAnswer(response, &taken) })
			})
			if err != nil {
				return err
			}
		}
		offset += int64(size)
	}
	return nil
}

// Printer writes a job's output as text.
type Printer struct {
	Stdout, Stderr io.Writer
	// Label starts each line with its rank.
	Label bool
	// open is the rank, plus 2, whose line is unfinished on Stdout and on Stderr.
	open [2]int32
}

// Print writes one line of /v1/jobs/{id}/logs.
func (p *Printer) Print(line Output) error {
	if line.Dropped > 0 {
		_, err := fmt.Fprintf(p.Stderr, "\n[huddle: about %s of output is missing here]\n", cluster.Bytes(line.Dropped).Rounded())
		return err
	}
	w, open, text := p.Stdout, &p.open[0], line.Data
	if line.Stderr {
		w, open = p.Stderr, &p.open[1]
	}
	if p.Label {
		text = labelled(line, open)
	}
	_, err := w.Write(text)
	return err
}

func labelled(line Output, open *int32) (text []byte) {
	for part := range bytes.Lines(line.Data) {
		if *open != 0 && *open != line.Rank+2 {
			text, *open = append(text, '\n'), 0
		}
		if *open == 0 && line.Rank >= 0 {
			text = fmt.Appendf(text, "%d: ", line.Rank)
		}
		if text, *open = append(text, part...), line.Rank+2; bytes.HasSuffix(part, []byte("\n")) {
			*open = 0
		}
	}
	return text
}
