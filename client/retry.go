package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/huddle-sched/huddle/internal/token"
	"github.com/huddle-sched/huddle/internal/wait"
)

const (
	// retryFor outlasts a change of leader.
	retryFor   = 10 * time.Second
	retryPause = 200 * time.Millisecond
)

// send passes the response to read. It tries the servers in turn for a while if they are changing over, overloaded or
// without their database, and gives up at once if none runs. An Idempotency-Key makes it safe to repeat a POST.
func (c *Client) send(ctx context.Context, method, path string, body []byte, read func(*http.Response) error) error {
	key, deadline, first := rand.Text(), time.Now().Add(retryFor), int(c.preferred.Load())
	for hopeful := false; ; {
		var err error
		for i := range c.servers {
			server := (first + i) % len(c.servers)
			response, failure := c.sendTo(ctx, method, c.servers[server]+path, body, key)
			switch {
			case failure != nil:
				hopeful = hopeful || !errors.Is(failure, syscall.ECONNREFUSED) && !errors.Is(failure, token.ErrWrongCluster)
				err = fmt.Errorf("no server answers; is `huddle server` running? %w", failure)
			case response.StatusCode == http.StatusServiceUnavailable || response.Header.Get("Retry-After") != "":
				hopeful, err = true, ReadAnswer(response, nil)
				response.Body.Close()
			default:
				defer response.Body.Close()
				c.preferred.Store(int32(server))
				return read(response)
			}
		}
		if !hopeful || time.Now().After(deadline) || !wait.For(ctx, retryPause) {
			return err
		}
	}
}

func (c *Client) sendTo(ctx context.Context, method, address string, body []byte, key string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPost {
		request.Header.Set("Idempotency-Key", key)
	}
	return c.http.Do(request)
}
