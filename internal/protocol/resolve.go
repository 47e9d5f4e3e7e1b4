package protocol

import (
	"context"
	"net"
	"net/netip"
)

// Resolve returns an address of the host, of the same family as like if it has one.
func Resolve(ctx context.Context, host string, like netip.Addr) (netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.Addr{}, err
	}
	for _, address := range addresses {
		if address.Unmap().Is4() == like.Is4() {
			return address.Unmap(), nil
		}
	}
	return addresses[0].Unmap(), nil
}
