//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

const (
	serverAddress     = "127.0.0.1:7700"
	serverPatience    = time.Minute
	discoveryPatience = 2 * time.Minute
)

// Server is a lab with a huddle server on Head.
type Server struct {
	*Lab
	API     *client.Client
	Process *Process
	// Probes has the probe that was last started on each host.
	Probes map[string]*Process

	token, url string
}

// StartServer starts the server, with its private database, and waits until it answers.
func (l *Lab) StartServer(flags ...string) (*Server, error) {
	process, err := l.Start(Head, append([]string{"./huddle", "server", "--data-dir", l.Path("server"), "--listen", serverAddress, "--bind", l.ControlAddress(Head)}, flags...)...)
	if err != nil {
		return nil, err
	}
	s := &Server{Lab: l, Process: process, Probes: map[string]*Process{}, url: l.forward(Head, serverAddress)}
	if err := Await(serverPatience, func() error { return s.get(context.Background(), "/readyz", nil) }); err != nil {
		return nil, fmt.Errorf("the server did not start: %w\n%s", err, process.Log())
	}
	token, err := os.ReadFile(l.Path("server", "admin.token"))
	if err != nil {
		return nil, err
	}
	s.token = strings.TrimSpace(string(token))
	s.API, err = client.New(s.token, s.url)
	return s, err
}

func (s *Server) get(ctx context.Context, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return client.ReadAnswer(response, answer)
}

// Events returns every event since the server started, newest first. The API's client gives only the latest.
func (s *Server) Events(ctx context.Context) (events []client.Event, err error) {
	for cursor := ""; ; {
		var page client.EventList
		err := s.get(ctx, "/v1/history/events?cursor="+url.QueryEscape(cursor), &page)
		if events, cursor = append(events, page.Events...), page.Next; err != nil || cursor == "" {
			return events, err
		}
	}
}

// StartProbe starts a host's probe, which keeps its identity from one start to the next.
// The command is ./huddle probe with any flags, and may stand behind another such as taskset.
func (s *Server) StartProbe(host string, command ...string) (err error) {
	s.Probes[host], err = s.Start(host, append([]string{"env",
		"HUDDLE_JOIN_FILE=" + s.Path("server", "join.token"), "HUDDLE_DATA_DIR=" + s.Path("probe-"+host)}, command...)...)
	return err
}

// StartProbes starts a probe with these flags on every host.
func (s *Server) StartProbes(flags ...string) error {
	for _, host := range s.Hosts {
		if err := s.StartProbe(host, append([]string{"./huddle", "probe"}, flags...)...); err != nil {
			return err
		}
	}
	return nil
}

// Discovered waits until every host is discovered, and returns the network.
func (s *Server) Discovered(ctx context.Context) (cluster.Cluster, error) {
	if err := s.API.AwaitDiscovery(ctx, len(s.Hosts), discoveryPatience, func(client.Discovery) {}); err != nil {
		return cluster.Cluster{}, fmt.Errorf("%w\nthe server's log:\n%sthe log of %s:\n%s", err, s.Process.Log(), s.Hosts[0], s.Probes[s.Hosts[0]].Log())
	}
	return s.API.Cluster(ctx)
}

// Huddle runs a command of huddle against the server, and returns its standard output.
func (s *Server) Huddle(words ...string) (string, error) {
	return s.Run(Head, append([]string{"env", "HUDDLE_TOKEN=" + s.token, "./huddle"}, words...)...)
}

// Place returns the host of each rank, from huddle place -o hosts.
func (s *Server) Place(flags ...string) ([]string, error) {
	hosts, err := s.Huddle(append([]string{"place", "-o", "hosts"}, flags...)...)
	return strings.Fields(hosts), err
}

// Decode reads the JSON that a command printed, unless the command failed.
func Decode[Answer any](text string, failure error) (answer Answer, err error) {
	if failure != nil {
		return answer, failure
	}
	err = json.Unmarshal([]byte(text), &answer)
	return answer, err
}
