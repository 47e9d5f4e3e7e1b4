package server_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/huddle-sched/huddle/client"
)

// stall asks for a stream, and reads only its first byte.
func (s *site) stall(path string) {
	s.Helper()
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(s)
	s.Cleanup(func() { conn.Close() })
	must(fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", path, s.AdminToken))(s)
	must(conn.Read(make([]byte, 1)))(s)
}

func TestReadersThatStallHoldUpNoOne(t *testing.T) {
	s := newSite(t, latencyOnly)
	s.runners(1)
	s.stall("/v1/events")
	// This is far more than sockets hold, and than is kept.
	talker := s.submit(shell(1, "echo first; sleep 1; yes $(seq 200) | head -c 24000000; echo last"))
	s.stall("/v1/jobs/" + talker + "/logs?follow=true")
	var tail []byte
	err := s.api.Logs(t.Context(), talker, client.Reading{Follow: true}, func(line client.Output) error {
		tail = append(tail[max(0, len(tail)-len("last\n")):], line.Data...)
		return nil
	})
	if s.awaitJob(talker, client.Succeeded, ""); err != nil || !strings.HasSuffix(string(tail), "last\n") {
		t.Errorf("the other reader did not get the end: %v", err)
	}
	if err := s.stop(); err != nil {
		t.Error(err)
	}
}
