package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

func TestHostsBecomeAnyLaunchersFile(t *testing.T) {
	s := newSite(t)
	s.declare(cluster.Cluster{Nodes: []cluster.Node{{Name: "n1", Address: "10.0.0.1", CPUs: 1}, {Name: "n2", Address: "10.0.0.2", CPUs: 1}}})
	for _, format := range must(s.api.LaunchFormats(t.Context()))(t) {
		request := client.LaunchFileRequest{Hosts: []string{"n2", "n1", "n2", "n1"}, Format: format.Name}
		file, err := s.api.LaunchFile(t.Context(), request)
		if format.Shape != "any" {
			if statusOf(err) != http.StatusUnprocessableEntity || !strings.Contains(err.Error(), "consecutive") {
				t.Errorf("%s, given ranks in turn: %v", format.Name, err)
			}
		} else if err != nil || strings.Count(file.Text, "\n") != 4 || !strings.Contains(file.Command, file.Name) {
			t.Errorf("%s: %+v, %v", format.Name, file, err)
		}
	}
	request := client.LaunchFileRequest{Hosts: []string{"n2", "n1"}, Format: "rankfile", CPUsPerRank: 2, ByAddress: true}
	if file := must(s.api.LaunchFile(t.Context(), request))(t); file.Text != "rank 0=10.0.0.2 slot=0-1\nrank 1=10.0.0.1 slot=0-1\n" {
		t.Errorf("by address: %q", file.Text)
	}
	request.Format = "lsf"
	if _, err := s.api.LaunchFile(t.Context(), request); statusOf(err) != http.StatusUnprocessableEntity {
		t.Errorf("an unknown format gives %v", err)
	}
}
