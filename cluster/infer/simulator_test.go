package infer_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer"
)

// fabric is a planted network that answers tests as TCP would: roughly fairly, and with noise.
type fabric struct {
	random  *rand.Rand
	parent  map[string]string
	rate    map[string]cluster.Mbps
	delay   map[string]cluster.Microseconds
	hosts   []string
	now     time.Time
	flowCap cluster.Mbps
	// processor, if set, is shared by all flows.
	processor cluster.Mbps
	// stalls and skews are the shares of rounds that read too low, and of shared rounds that read too high.
	stalls, skews float64
	traffic       map[string]cluster.Mbps
	broken        func(a, b string) bool
	distance      func(a, b string) cluster.Microseconds
	broke         bool

	rounds int
	// megabits is what has crossed each link, by name and direction.
	megabits map[string]float64
}

// plant deals hosts at random into racks of the given sizes, with equal latencies everywhere.
func plant(seed uint64, sizes []int, uplink cluster.Mbps) *fabric {
	f := &fabric{random: rand.New(rand.NewPCG(seed, 1)), parent: map[string]string{}, rate: map[string]cluster.Mbps{},
		delay: map[string]cluster.Microseconds{}, traffic: map[string]cluster.Mbps{}, megabits: map[string]float64{},
		now: time.Unix(1e9, 0), stalls: 0.03, skews: 0.03}
	var seats []string
	for i, size := range sizes {
		rack := fmt.Sprint("R", i)
		f.parent[rack], f.rate[rack] = "top", uplink
		seats = append(seats, slices.Repeat([]string{rack}, size)...)
	}
	for i, seat := range f.random.Perm(len(seats)) {
		f.add(fmt.Sprint("n", i), seats[seat])
	}
	return f
}

// add plants a host of 400 Mbit/s.
func (f *fabric) add(host, rack string) {
	f.hosts, f.parent[host], f.rate[host], f.delay[host] = append(f.hosts, host), rack, 400, 10
}

func (f *fabric) in(rack string) []string {
	return slices.DeleteFunc(slices.Clone(f.hosts), func(host string) bool { return f.parent[host] != rack })
}

func (f *fabric) above(name string) (chain []string) {
	for ; name != "top"; name = f.parent[name] {
		chain = append(chain, name)
	}
	return chain
}

// path names each link by its lower end and its direction.
func (f *fabric) path(ends cluster.Ends) (links []string) {
	up, down := f.above(ends.From), f.above(ends.To)
	for _, name := range up {
		if !slices.Contains(down, name) {
			links = append(links, name+"↑")
		}
	}
	for _, name := range down {
		if !slices.Contains(up, name) {
			links = append(links, name+"↓")
		}
	}
	return links
}

func lowerEnd(link string) string { return strings.TrimRight(link, "↑↓") }

func (f *fabric) Now() time.Time { return f.now }

func (f *fabric) Ping(_ context.Context, pairs []cluster.Ends) (latencies []cluster.Microseconds) {
	for _, ends := range pairs {
		var sum cluster.Microseconds
		for _, link := range f.path(ends) {
			sum += f.delay[lowerEnd(link)]
		}
		if f.distance != nil {
			sum = f.distance(ends.From, ends.To)
		}
		if sum *= cluster.Microseconds(1 + 0.1*f.random.Float64()); f.broken != nil && (f.broken(ends.From, ends.To) || f.broken(ends.To, ends.From)) {
			sum = infer.Unreachable
		}
		latencies = append(latencies, sum)
	}
	return latencies
}

func (f *fabric) Observe(_ context.Context, nodes []string) (activities []infer.Activity) {
	for _, node := range nodes {
		activities = append(activities, infer.Activity{Traffic: f.traffic[node]})
	}
	return activities
}

func (f *fabric) Send(_ context.Context, round infer.Round) []infer.Reading {
	readings := make([]infer.Reading, len(round.Flows))
	if f.broke {
		for i := range readings {
			readings[i].OverBudget = true
		}
		return readings
	}
	f.rounds++
	f.now = f.now.Add(round.Duration * 3 / 2)
	whole := 1.0
	if f.random.Float64() < f.stalls {
		whole = 0.2 + 0.7*f.random.Float64()
	}
	skewed, skew := f.random.Float64() < f.skews, 1.05+0.4*f.random.Float64()
	for i, rate := range f.share(round.Flows) {
		alone := math.Inf(1)
		for _, link := range f.path(round.Flows[i].Ends) {
			f.megabits[link] += rate * round.Duration.Seconds() * 1.5
			alone = min(alone, float64(f.rate[lowerEnd(link)]))
		}
		if skewed {
			rate = min(alone, rate*skew)
			readings[i].Opened = time.Duration(float64(i%2) * (skew - 1) * float64(round.Duration))
		}
		readings[i].Closed = readings[i].Opened + round.Duration
		readings[i].Rate = cluster.Mbps(rate * whole * (0.985 + 0.03*f.random.Float64()))
	}
	return readings
}

// share fills the links progressively, with each flow's weight drawn at random.
func (f *fabric) share(flows []infer.Flow) []float64 {
	rates, weights, paths := make([]float64, len(flows)), make([]float64, len(flows)), make([][]string, len(flows))
	spare := map[string]float64{}
	for i, flow := range flows {
		weights[i], paths[i] = float64(flow.Streams)*math.Exp(0.3*f.random.NormFloat64()), f.path(flow.Ends)
		for _, link := range paths[i] {
			spare[link] = float64(f.rate[lowerEnd(link)] - f.traffic[lowerEnd(link)])
		}
		if f.flowCap > 0 {
			paths[i] = append(paths[i], fmt.Sprint("cap", i))
			spare[fmt.Sprint("cap", i)] = float64(f.flowCap) * float64(flow.Streams)
		}
		if f.processor > 0 {
			paths[i], spare["processor"] = append(paths[i], "processor"), float64(f.processor)
		}
	}
	for slices.Max(weights) > 0 {
		demand, step := map[string]float64{}, math.Inf(1)
		for i, path := range paths {
			for _, link := range path {
				demand[link] += weights[i]
			}
		}
		for link, weight := range demand {
			if weight > 0 {
				step = min(step, spare[link]/weight)
			}
		}
		for link, weight := range demand {
			spare[link] -= step * weight
		}
		for i, path := range paths {
			if rates[i] += step * weights[i]; slices.ContainsFunc(path, func(link string) bool { return spare[link] < 1e-6 }) {
				weights[i] = 0
			}
		}
	}
	return rates
}

func (f *fabric) options() infer.Options { return infer.Options{Prober: f, Nodes: f.hosts} }

func (f *fabric) discover(t *testing.T, from *infer.Map) *infer.Map {
	t.Helper()
	found, _, err := from.Discover(t.Context(), f.options())
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// watch runs passes, resting between them as told.
func (f *fabric) watch(t *testing.T, m *infer.Map, passes int) (*infer.Map, []infer.Change) {
	t.Helper()
	var all []infer.Change
	for range passes {
		next, changes, rest, err := m.Watch(t.Context(), f.options())
		if err != nil {
			t.Fatal(err)
		}
		m, all, f.now = next, append(all, changes...), f.now.Add(rest)
	}
	return m, all
}

func (f *fabric) network(t *testing.T, m *infer.Map) *cluster.Network {
	t.Helper()
	var nodes []cluster.Node
	for _, host := range f.hosts {
		nodes = append(nodes, cluster.Node{Name: host, CPUs: 1})
	}
	network, err := cluster.NewNetwork(m.Describe(nodes, f.now))
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// shape writes a tree without its switches' names, such as "((n0 n2) (n1 n3))".
func shape(parent map[string]string, root string) string {
	var parts []string
	for name, above := range parent {
		if above == root {
			parts = append(parts, shape(parent, name))
		}
	}
	if len(parts) == 0 {
		return root
	} else if len(parts) == 1 {
		return parts[0]
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, " ") + ")"
}

func parents(network *cluster.Network) map[string]string {
	parent := map[string]string{}
	for vertex := range network.Vertices() {
		if vertex != network.Root() {
			parent[network.Name(vertex)] = network.Name(network.Parent(vertex))
		}
	}
	return parent
}

func shapeOf(network *cluster.Network) string {
	return shape(parents(network), network.Name(network.Root()))
}

func (f *fabric) expectShape(t *testing.T, m *infer.Map) *cluster.Network {
	t.Helper()
	network := f.network(t, m)
	if got, want := shapeOf(network), shape(f.parent, "top"); got != want {
		t.Fatalf("found %s\nwant  %s", got, want)
	}
	return network
}

// expectRates checks every link that is called measured to within a tenth.
func (f *fabric) expectRates(t *testing.T, network *cluster.Network) {
	t.Helper()
	for vertex, host := range f.hosts {
		for _, name := range f.above(host) {
			if vertex == network.Root() {
				break
			}
			if link := network.Uplink(vertex); link.Origin == cluster.Measured && math.Abs(float64(link.Bandwidth/f.rate[name])-1) > 0.1 {
				t.Fatalf("the uplink of %s reads %v, want %v", name, link.Bandwidth, f.rate[name])
			}
			vertex = network.Parent(vertex)
		}
	}
}
