package probe

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
)

// openTestPort settles the control address and the data network. route is the local address that reaches the server.
func (a *agent) openTestPort(ctx context.Context, route netip.Addr) error {
	interfaces, err := measure.ListInterfaces()
	if err != nil {
		return err
	}
	local := a.Bind
	if !local.IsValid() || local.IsUnspecified() {
		local = route
	}
	if a.control = local; a.Advertise != "" {
		if a.control, err = protocol.Resolve(ctx, a.Advertise, local); err != nil {
			return setupError(fmt.Errorf("--advertise: %w", err))
		}
		if _, held := interfaces.Holding(a.control); held && local != a.Bind {
			local = a.control
		}
	}
	if !a.Bind.IsValid() {
		a.Bind = local
	}
	data, err := interfaces.DataNetwork(a.DataNetwork, local)
	if err != nil {
		return setupError(err)
	}
	if a.meter, err = measure.NewMeter(a.host, data, a.Port, a.id, a.Dial); err != nil {
		return fmt.Errorf("%w: probes on one machine need different --bind addresses or --port numbers", err)
	}
	// Behind a translated address, others reach the port at the advertised one.
	public := data.Address
	if a.DataNetwork == "" {
		public = a.control
	}
	a.hello.Node.Address, a.hello.Interface = public.String(), data.Name
	a.hello.TestAddress = netip.AddrPortFrom(public, a.meter.Tester.Port()).String()
	a.hello.Warnings = interfaces.FasterThan(data)
	for _, warning := range a.hello.Warnings {
		a.Log.Warn(warning)
	}
	return nil
}
