package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// The routes of jobs' output and input. Both take ?launch= and ?offset=.
const (
	OutputPath = "/probe/v1/output"
	InputPath  = "/probe/v1/input"
)

// MaxChunk bounds what one call of Streams carries.
const MaxChunk = 1 << 20

// ErrUnwanted means that the server has no use for a launch's streams any more.
var ErrUnwanted = errors.New("the server does not know the launch")

// Stored answers a piece of output.
type Stored struct {
	// Offset is how much of this node's output the server has.
	Offset int64 `json:"offset"`
}

// Input is a piece of a job's standard input.
type Input struct {
	Data []byte `json:"data"`
	// End says that nothing follows.
	End bool `json:"end"`
}

// Streams carries jobs' output and input on connections of their own, so that they never hold up orders.
// Any error but ErrUnwanted passes with time.
type Streams struct {
	server string
	http   *http.Client
}

// Streams returns the way to one server.
func (c *Credentials) Streams(server string) *Streams {
	client := c.httpClient()
	transport := client.Transport.(*http.Transport)
	transport.DisableKeepAlives, transport.IdleConnTimeout = false, keepAlive
	return &Streams{server: server, http: client}
}

// SendOutput offers the whole frames that start at offset in the node's output, and returns where to go on from.
// That is offset again if the job's attached reader has been behind for a while.
func (s *Streams) SendOutput(ctx context.Context, launch string, offset int64, frames []byte) (next int64, err error) {
	var stored Stored
	err = s.call(ctx, http.MethodPost, OutputPath, launch, offset, frames, &stored)
	return stored.Offset, err
}

// FetchInput waits a while for the input after offset. All before offset may then be dropped.
func (s *Streams) FetchInput(ctx context.Context, launch string, offset int64) (input Input, err error) {
	err = s.call(ctx, http.MethodGet, InputPath, launch, offset, nil, &input)
	return input, err
}

func (s *Streams) call(ctx context.Context, method, path, launch string, offset int64, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, 3*keepAlive)
	defer cancel()
	address := fmt.Sprintf("https://%s%s?launch=%s&offset=%d", s.server, path, launch, offset)
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := s.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return ErrUnwanted
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return json.Unmarshal(content, answer)
}
