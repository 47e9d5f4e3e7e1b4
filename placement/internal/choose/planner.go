package choose

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/huddle-sched/huddle/placement/internal/job"
	"github.com/huddle-sched/huddle/placement/internal/topology"
)

const (
	// tightness is the share of a job's cost that may be spent on leaving large free blocks whole.
	tightness = 1e-6
	// switchTightness is a switch's say in that, against the level below it.
	switchTightness = 1.0 / 8
	// overrunWeight is what a second over the limit costs, in seconds for each rank.
	overrunWeight = 16
	// leastOverrun is the share of the limit by which any overrun is taken to pass it.
	leastOverrun = 1.0 / 16
	// jitter is the most that Random adds to a subtree's cost.
	jitter = 0.15
)

// Demand is what a planner needs to know of the job. It is the same for every site.
type Demand struct {
	Profile Profile
	// PerNode, if set, is the ranks on each host; one takes the remainder.
	PerNode int32
	// Typical is a typical path between two hosts.
	Typical topology.Link
}

// Options vary a plan.
type Options struct {
	// Limit, if set, is the seconds that any one link should be busy at most.
	Limit float64
	// Leeway is the share by which a switch's uplink may pass Limit. The profile is
	// least sure of large groups.
	Leeway float64
	// Detail is how many sizes of share are kept for each subtree.
	Detail int32
	// Top is the switch to stay below.
	Top int32
	// Random, if set, disturbs the costs, to bring near-equal plans to light.
	Random *rand.Rand
}

// Plan is a choice of hosts.
type Plan struct {
	// Hosts have the ranks that they are to hold as their Slots.
	Hosts []topology.Host
	// Cost estimates the total, and Busiest the time of the busiest link.
	Cost, Busiest float64
	// Top is the lowest switch above all the hosts.
	Top int32
	// Options made the plan.
	Options Options
}

// Planner chooses among a site's hosts, by dynamic programming over its tree: the
// cost of a share of the ranks below a link is the profile's traffic on that link.
// It is not safe for concurrent use.
type Planner struct {
	Demand
	Options
	site *topology.Site
	// ranks is the job's size, rounded up to whole hosts under PerNode.
	ranks int32
	// cuts is the profile, extended to ranks.
	cuts []job.Volume
	// A link that is busy for over limit pays overrunPrice for each second over overrunBase.
	limit, overrunBase, overrunPrice float64
	// tight is the price, for each rank, of a unit of broken free space.
	tight    float64
	switches []switchPrice
	// fill[slots] is the cheapest number of ranks, for each of them, on a typical host.
	fill   []int32
	counts []int32
	offers []offer
	points []point
	curves []curve
	// bySize is the cheapest point of each size, while a curve is built.
	bySize []point
}

type switchPrice struct {
	// charge is what the uplink adds to the cost of the traffic that crosses it.
	charge topology.Link
	// fastest is the time per byte of the best way up from any host to this switch.
	fastest float64
	// free is the free CPUs below it, and say its weight in keeping them whole.
	free, say float64
}

var planners = sync.Pool{New: func() any { return new(Planner) }}

// NewPlanner prepares to plan on a site that has room for the job.
func NewPlanner(demand Demand, site *topology.Site) *Planner {
	p := planners.Get().(*Planner)
	p.Demand, p.site, p.ranks = demand, site, int32(len(demand.Profile)-1)
	if p.PerNode > 0 {
		p.ranks += (p.PerNode - p.ranks%p.PerNode) % p.PerNode
	}
	p.counts, p.offers = resize(p.counts, len(site.Hosts)), resize(p.offers, len(site.Hosts))
	p.bySize = resize(p.bySize, int(p.ranks)+1)
	for i := range p.bySize {
		p.bySize[i].cost = math.Inf(1)
	}
	p.cuts = resize(p.cuts, int(p.ranks)+1)
	copy(p.cuts, p.Profile)
	alone := p.cuts[1]
	if p.tight = tightness * p.Typical.Seconds(alone.Messages, alone.Bytes); p.tight == 0 {
		p.tight = tightness * tightness * tightness
	}
	p.priceSwitches()
	p.findFills()
	return p
}

// Close gives the planner's memory back.
func (p *Planner) Close() {
	p.Demand, p.Options, p.site = Demand{}, Options{}, nil
	planners.Put(p)
}

func resize[T any](list []T, length int) []T {
	list = slices.Grow(list[:0], length)[:length]
	clear(list)
	return list
}

// priceSwitches spreads the price of bytes, which only a path's slowest link sets,
// over the links: each pays what it adds to the best way up, half of which the far side pays.
func (p *Planner) priceSwitches() {
	p.switches = resize(p.switches, len(p.site.Switches))
	through := func(index int32) float64 {
		return max(p.switches[index].fastest, p.site.Switches[index].Uplink.PerByte)
	}
	for index := len(p.switches) - 1; index >= 0; index-- {
		at, price := &p.site.Switches[index], &p.switches[index]
		price.fastest, price.say = math.Inf(1), switchTightness
		for host := at.First; host < at.Direct; host++ {
			price.fastest = topology.Smaller(price.fastest, p.site.Uplink(host).PerByte)
			price.free += float64(p.site.Hosts[host].Free)
		}
		for _, child := range at.Children {
			price.fastest = min(price.fastest, through(child))
			price.free += p.switches[child].free
			price.say = min(price.say, p.switches[child].say*switchTightness)
		}
		for _, child := range at.Children {
			p.switches[child].charge = topology.Link{
				Latency: p.site.Switches[child].Uplink.Latency,
				PerByte: through(child) - float64((price.fastest+p.switches[child].fastest)/2),
			}
		}
	}
}

func (p *Planner) findFills() {
	var most int32
	for _, host := range p.site.Hosts {
		most = max(most, host.Slots)
	}
	p.fill = resize(p.fill, int(most)+1)
	cheapest := math.Inf(1)
	for slots := int32(1); slots <= most; slots++ {
		cut := p.cuts[slots]
		p.fill[slots] = p.fill[slots-1]
		if each := p.Typical.Seconds(cut.Messages, cut.Bytes) / float64(slots); each <= cheapest*(1+tightness) {
			p.fill[slots], cheapest = slots, each
		}
	}
}

// shared is the link that all traffic out of a switch must share. A guide to pairs has none.
func (p *Planner) shared(at *topology.Switch) topology.Link {
	if !p.site.Topology.IsTree() {
		return topology.Link{}
	}
	return at.Uplink
}

// busy estimates the seconds that a link needs for a group of ranks below it.
func (p *Planner) busy(ranks int32, link topology.Link) float64 {
	return float64(p.cuts[ranks].Bytes * link.PerByte / 2)
}

// price is the cost of a group of ranks below a link.
type price struct {
	charge topology.Link
	// busy is the link's time for each byte in the profile, and each is the cost of a rank in free space broken.
	busy, each float64
}

func (p *Planner) cost(ranks int32, of *price) float64 {
	cut := p.cuts[ranks]
	cost := float64(cut.Messages*of.charge.Latency) + float64(cut.Bytes*of.charge.PerByte) + float64(of.each*float64(ranks))
	if busy := float64(cut.Bytes * of.busy); busy > p.limit {
		cost += float64((busy - p.overrunBase) * p.overrunPrice)
	}
	return cost
}

// Plan returns the cheapest choice of hosts, by its estimate.
func (p *Planner) Plan(options Options) Plan {
	p.Options, p.points, p.limit = options, p.points[:0], cmp.Or(options.Limit, math.Inf(1))
	p.overrunBase, p.overrunPrice = float64(options.Limit*(1-leastOverrun)), overrunWeight*float64(p.ranks)
	top := &p.site.Switches[p.Top]
	clear(p.counts[top.First:top.End])
	best := p.subtree(p.Top).end - 1
	p.unwind(best, p.points[best].ranks)
	if p.PerNode > 0 {
		p.placeRemainder(top, p.points[best].ranks)
	}
	plan := Plan{Hosts: make([]topology.Host, 0, min(p.ranks, top.End-top.First)), Cost: p.points[best].cost, Top: p.Top, Options: options}
	p.collect(p.Top, &plan)
	return plan
}

// placeRemainder turns a plan of whole hosts into one for the job's true size.
func (p *Planner) placeRemainder(top *topology.Switch, planned int32) {
	surplus := planned - int32(len(p.Profile)-1)
	for host := top.End - 1; surplus != 0; host-- {
		if surplus > 0 && p.counts[host] > 0 || surplus < 0 && p.counts[host] == 0 {
			p.counts[host], surplus = p.counts[host]-surplus, 0
		}
	}
}

// collect adds the hosts below a switch to the plan, and counts their ranks.
func (p *Planner) collect(index int32, plan *Plan) (ranks int32) {
	at := &p.site.Switches[index]
	for host := at.First; host < at.Direct; host++ {
		if count := p.counts[host]; count > 0 {
			chosen := p.site.Hosts[host]
			chosen.Slots, ranks = count, ranks+count
			plan.Hosts, plan.Busiest = append(plan.Hosts, chosen), max(plan.Busiest, p.busy(count, p.site.Uplink(host)))
		}
	}
	for _, child := range at.Children {
		ranks += p.collect(child, plan)
	}
	if int(ranks) == len(p.Profile)-1 {
		plan.Top = max(plan.Top, index)
	}
	plan.Busiest = max(plan.Busiest, p.busy(ranks, p.shared(at))/(1+p.Leeway))
	return ranks
}
