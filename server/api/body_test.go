package api

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster/formats"
)

func TestABodyThatStallsIsGivenUp(t *testing.T) {
	usual := bodyPatience
	t.Cleanup(func() { bodyPatience = usual })
	bodyPatience = 50 * time.Millisecond

	reading := func(read func(io.Reader) error) http.Handler {
		return until(t.Context())(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			problem, _ := errors.AsType[*client.Problem](read(request.Body))
			writeProblem(w, problem)
		}))
	}
	const overdue = `408,"detail":"a request's body must arrive within 50ms"`
	for name, c := range map[string]struct {
		handler http.Handler
		want    string
	}{
		"JSON": {reading(func(text io.Reader) error {
			_, _, err := (&body[struct{}]{reader: text}).decode()
			return err
		}), overdue},
		"a cluster file": {reading(func(text io.Reader) error {
			_, err := formats.Read(text)
			return refusedBody(err)
		}), overdue},
		"no route":  {New(t.Context(), Config{}), `"status":404`},
		"no leader": {http.HandlerFunc(Starting), `"status":503`},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(c.handler)
			defer server.Close()
			conn, err := net.Dial("tcp", server.Listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			fmt.Fprint(conn, "POST /none HTTP/1.1\r\nHost: huddle\r\nContent-Length: 10\r\n\r\n{")
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if got, _ := io.ReadAll(response.Body); !strings.Contains(string(got), c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
