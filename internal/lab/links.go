//go:build linux

package lab

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// Address returns a host's address on the data network.
func (l *Lab) Address(host string) string { return fmt.Sprint(dataSubnet, ".", l.octets[host]) }

// ControlAddress returns a host's address on the network that the server listens on.
func (l *Lab) ControlAddress(host string) string {
	if l.config.Control == 0 {
		return l.Address(host)
	}
	return fmt.Sprint(controlSubnet, ".", l.octets[host])
}

// Readdress gives a host another address on the data network. A lab has one to spare.
func (l *Lab) Readdress(host string) error {
	l.octets[host] = spareOctet
	if _, err := l.Run(host, "sh", "-ec", "ip address flush dev eth0; ip address add "+l.Address(host)+"/24 dev eth0"); err != nil {
		return err
	}
	return l.writeNames()
}

// Rate returns what a host's link, or a rack's uplink, is shaped to.
func (l *Lab) Rate(link string) cluster.Mbps { return l.rates[link] }

// Shape changes the rate of a host's link, or of a rack's uplink, in both directions.
func (l *Lab) Shape(link string, rate cluster.Mbps) error {
	l.rates[link] = rate
	return l.script("shape", link, fmt.Sprintf("%.0f", rate))
}

// SetQueue changes what each shaped port of the switches holds.
func (l *Lab) SetQueue(size cluster.Bytes) error {
	l.config.Queue = size
	err := l.writeSettings()
	for link, rate := range l.rates {
		if err == nil && rate > 0 {
			err = l.Shape(link, rate)
		}
	}
	return err
}

// SetMinRTO sets the shortest timeout before TCP sends again, for the hosts' new connections. Zero restores Linux's own.
func (l *Lab) SetMinRTO(least time.Duration) (err error) {
	for _, host := range l.Hosts {
		words := []string{"-netns", l.namespace(host), "route", "change", DataNetwork, "dev", "eth0"}
		if least > 0 {
			words = append(words, "rto_min", fmt.Sprint(least.Milliseconds(), "ms"))
		}
		if _, err = output(exec.Command("ip", words...)); err != nil {
			break
		}
	}
	return err
}

// Cut silently drops all of a host's traffic.
func (l *Lab) Cut(host string) error { return l.script("unplug", host) }

// Mend undoes Cut.
func (l *Lab) Mend(host string) error { return l.Move(host, l.rackOf[host]) }

// Move plugs a host into another rack.
func (l *Lab) Move(host, rack string) error {
	l.rackOf[host] = rack
	if err := l.script("plug", host, rack); err != nil {
		return err
	}
	// A broadcast from the host tells the switches where it now is, as after a real link comes up.
	_, err := l.Run(host, "bash", "-c", "ip neighbour flush all; echo >/dev/udp/"+l.Address(Head)+"/9")
	return err
}

// Drop silently drops what one host sends to another on the data network, in that direction only. It needs nft.
func (l *Lab) Drop(from, to string) error { return l.script("drop", to, l.Address(from)) }

// Counters are the bytes that a link has carried towards the spine and away from it.
type Counters struct{ Up, Down int64 }

// Counters reads those of every host's link and every rack's uplink.
func (l *Lab) Counters() (map[string]Counters, error) {
	text, err := output(exec.Command("ip", "-netns", l.namespace("switch"), "-json", "-statistics", "link"))
	if err != nil {
		return nil, err
	}
	var ports []struct {
		Name  string                                 `json:"ifname"`
		Stats struct{ RX, TX struct{ Bytes int64 } } `json:"stats64"`
	}
	err = json.Unmarshal([]byte(text), &ports)
	counters := map[string]Counters{}
	for _, port := range ports {
		// These are the ports at the upper end of each link.
		if link, end, _ := strings.Cut(port.Name, "-"); link != Head && (end == "eth0" || end == "down") {
			counters[link] = Counters{Up: port.Stats.RX.Bytes, Down: port.Stats.TX.Bytes}
		}
	}
	return counters, err
}
