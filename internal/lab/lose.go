//go:build linux

package lab

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// Lose makes the switch drop the packets that meet any of these conditions of nft, until mend is called. Calls may overlap.
func (l *Lab) Lose(conditions ...string) (mend func() error, err error) {
	table := "table netdev lose" + rand.Text()
	nft := func(command string) error {
		_, err := l.Run("switch", "nft", command)
		return err
	}
	ports := strings.Join(l.Hosts, "-eth0, ") + "-eth0, " + Head + "-eth0"
	err = nft(fmt.Sprintf("add %s { chain ports { type filter hook ingress devices = { %s } priority 0; %s drop; }; }", table, ports, strings.Join(conditions, " drop; ")))
	return func() error { return nft("delete " + table) }, err
}
