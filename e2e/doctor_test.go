//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/huddle-sched/huddle/internal/lab"
)

func TestTheDoctorNamesBlockedPorts(t *testing.T) {
	l := up(t, twoRacks(2), "nft")
	s, _ := discover(t, l)
	block := func(host, rule string) {
		_, err := l.Run(host, "nft", "add table inet doctor; add chain inet doctor in { type filter hook input priority 0; }; add rule inet doctor in "+rule+" drop")
		must(t, err)
	}
	says := func(host, flags string, patterns ...string) {
		t.Helper()
		must(t, lab.Await(patience, func() error {
			text, _ := l.Run(host, "sh", "-c", "HUDDLE_TOKEN=$(cat server/admin.token) ./huddle doctor "+flags+"; echo status $?")
			for _, pattern := range patterns {
				if !regexp.MustCompile(pattern).MatchString(text) {
					return fmt.Errorf("no %q in:\n%s", pattern, text)
				}
			}
			return nil
		}))
	}
	says(lab.Head, "", `ok +test ports`, `ok +gossip`, `status 0`)
	block("n1", "tcp dport 7703")
	block(lab.Head, "ip saddr "+l.Address("n2")+" th dport 7702")
	says(lab.Head, "", `problem +test ports +blocked: n1 at `+l.Address("n1")+`:7703 from n. and n.;`, `problem +gossip +blocked from n2:`, `status 1`)
	block(lab.Head, "ip saddr "+l.Address("n3")+" tcp dport 7701")
	says("n3", "--join-file server/join.token", `problem +server port +`+s.ControlAddress(lab.Head)+`:7701 is blocked`, `status 1`)
}
