package survey

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync"

	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/probe/measure"
)

// marker starts each message, since a login script may print to the same stream.
const marker = "huddle-survey-1 "

// orders are an agent's first message.
type orders struct {
	Name        string `json:"name"`
	DataNetwork string `json:"data_network"`
	TestKey     []byte `json:"test_key"`
}

// pipe carries messages, one on a line.
type pipe struct {
	in *bufio.Reader

	mu  sync.Mutex
	out io.Writer
}

func newPipe(in io.Reader, out io.Writer) *pipe { return &pipe{in: bufio.NewReader(in), out: out} }

func (p *pipe) read(message any) error {
	for {
		line, err := p.in.ReadString('\n')
		if err != nil {
			return err
		}
		if _, text, found := strings.Cut(line, marker); found {
			return json.Unmarshal([]byte(text), message)
		}
	}
}

func (p *pipe) write(message any) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err = fmt.Fprintf(p.out, "%s%s\n", marker, text)
	return err
}

// RunAgent is the half of a survey that runs on each host. It ends when its input does,
// so nothing outlives the survey, however that ends.
func RunAgent(ctx context.Context, in io.Reader, out io.Writer) error {
	surveyor := newPipe(in, out)
	var o orders
	if err := surveyor.read(&o); err != nil {
		return fmt.Errorf("this command is started by huddle survey, and got no orders: %w", err)
	}
	meter, hello, err := openMeter(ctx, o)
	if err != nil {
		return err
	}
	defer meter.Tester.Close()
	ended := make(chan error, 1)
	go func() {
		err := surveyor.write(hello)
		for err == nil {
			var task protocol.Task
			if err = surveyor.read(&task); err == nil {
				go surveyor.writeResult(ctx, meter, task)
			}
		}
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (p *pipe) writeResult(ctx context.Context, meter *measure.Meter, task protocol.Task) {
	_ = p.write(meter.Do(ctx, task)) // If the surveyor is gone, the input ends too.
}

func openMeter(ctx context.Context, o orders) (*measure.Meter, protocol.Hello, error) {
	host, hostErr := measure.OpenHost()
	interfaces, listErr := measure.ListInterfaces()
	if err := errors.Join(hostErr, listErr); err != nil {
		return nil, protocol.Hello{}, err
	}
	data, err := interfaces.DataNetwork(o.DataNetwork, ownAddress(ctx, o.Name, interfaces))
	if err != nil {
		return nil, protocol.Hello{}, err
	}
	meter, err := measure.NewMeter(host, data, 0, o.Name, nil)
	if err != nil {
		return nil, protocol.Hello{}, err
	}
	meter.Tester.SetKey(o.TestKey)
	hello := protocol.Hello{Node: host.Node, Interface: data.Name, Warnings: interfaces.FasterThan(data),
		TestAddress: netip.AddrPortFrom(data.Address, meter.Tester.Port()).String()}
	hello.Node.Name, hello.Node.Address = o.Name, data.Address.String()
	return meter, hello, nil
}

// ownAddress returns the address that the host's name stands for, or else its first one that others could reach.
func ownAddress(ctx context.Context, name string, interfaces measure.Interfaces) netip.Addr {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	named, err := protocol.Resolve(ctx, name, loopback)
	// Many machines know their own name only as a loopback address.
	if _, held := interfaces.Holding(named); err == nil && held && (!named.IsLoopback() || named.String() == name || name == "localhost") {
		return named
	}
	for _, candidate := range interfaces {
		if !candidate.Address.IsLoopback() && !candidate.Bridge {
			return candidate.Address
		}
	}
	return loopback
}
