package measure

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/cluster"
)

const interfacesDir = "/sys/class/net"

// Interface is one address of one of the host's network interfaces.
type Interface struct {
	Name    string
	Address netip.Addr
	// Speed is what the driver, or a shaper on top of it, allows. Zero is unknown.
	Speed cluster.Mbps
	// Bridge marks a software bridge, such as a container runtime's.
	Bridge bool
}

// Interfaces are those that are up, IPv4 addresses first.
type Interfaces []Interface

// ListInterfaces inspects this machine.
func ListInterfaces() (Interfaces, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing the network interfaces: %w", err)
	}
	var all Interfaces
	for _, device := range devices {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err != nil || prefix.Addr().IsLinkLocalUnicast() {
				continue
			}
			speed := cluster.Mbps(readNumber(interfacesDir, device.Name, "speed"))
			if shaped := shapedRate(device.Index); shaped > 0 && (speed == 0 || shaped < speed) {
				speed = shaped
			}
			bridge := readText(interfacesDir, device.Name, "bridge/bridge_id") != ""
			all = append(all, Interface{Name: device.Name, Address: prefix.Addr(), Speed: speed, Bridge: bridge})
		}
	}
	slices.SortStableFunc(all, func(a, b Interface) int { return a.Address.BitLen() - b.Address.BitLen() })
	return all, nil
}

// Holding returns the interface that has this address.
func (all Interfaces) Holding(address netip.Addr) (Interface, bool) {
	for _, candidate := range all {
		// The loopback interface answers for its whole range.
		if candidate.Address == address || (candidate.Address.IsLoopback() && address.IsLoopback()) {
			candidate.Address = address
			return candidate, true
		}
	}
	return Interface{}, false
}

// DataNetwork picks the interface that wanted names, by CIDR or by name.
// The control address is preferred, and is the answer when wanted is empty.
func (all Interfaces) DataNetwork(wanted string, control netip.Addr) (Interface, error) {
	candidates := all
	if usual, ok := all.Holding(control); ok {
		candidates = append(Interfaces{usual}, all...)
	} else if wanted == "" {
		return Interface{}, fmt.Errorf("no interface has the address %v; this host has %v", control, all)
	}
	network, _ := netip.ParsePrefix(wanted)
	for _, candidate := range candidates {
		if wanted == "" || candidate.Name == wanted || network.Contains(candidate.Address) {
			return candidate, nil
		}
	}
	return Interface{}, fmt.Errorf("--data-network %s is neither the name nor the network of an interface; this host has %v", wanted, all)
}

// FasterThan returns a warning for each unused interface that outruns the measured one.
func (all Interfaces) FasterThan(used Interface) []string {
	var warnings []string
	told := map[string]bool{used.Name: true}
	for _, other := range all {
		if used.Speed > 0 && other.Speed > used.Speed && !other.Bridge && !told[other.Name] {
			told[other.Name] = true
			warnings = append(warnings, fmt.Sprintf("%s (%v) is faster than %s (%v), which is being measured: if jobs use it, pass --data-network %s",
				other.Name, other.Speed, used.Name, used.Speed, other.Name))
		}
	}
	return warnings
}

func (all Interfaces) String() string {
	var parts []string
	for _, one := range all {
		parts = append(parts, fmt.Sprintf("%s (%v)", one.Name, one.Address))
	}
	return strings.Join(parts, ", ")
}

// counters returns the bytes sent and received. Loopback traffic crosses no link, so it has none.
func (i Interface) counters() (sent, received int64) {
	if i.Address.IsLoopback() {
		return 0, 0
	}
	return readNumber(interfacesDir, i.Name, "statistics/tx_bytes"), readNumber(interfacesDir, i.Name, "statistics/rx_bytes")
}
