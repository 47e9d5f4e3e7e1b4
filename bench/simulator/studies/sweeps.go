//go:build linux

package main

import (
	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

const backToBack = "back to back"

// The jobs of the mix, in order.
const (
	cg = iota
	mg
	ft
)

// sweep runs the mix back to back, and all at once under some policies, as the Dimemas paper's study does.
func (p *page) sweep(request client.SimulationRequest, name, across, axis string) (*grid, error) {
	g := &grid{}
	request.Level = []int{1}
	results, err := simulate(request, p.mix...)
	if err != nil {
		return nil, err
	}
	g.add(results, backToBack, across)
	request.Level, request.Cosched = []int{len(p.mix)}, []string{"local", "gang", "sb", "cc"}
	if results, err = simulate(request, p.mix...); err != nil {
		return nil, err
	}
	g.add(results, "cosched", across)
	p.figures[name], p.parts[name+"Table"] = g.chart(axis), g.jobTable(axis, "cc")
	return g, nil
}

// change is the throughput at the end of the sweep over that at its beginning.
func (g *grid) change(series string) float64 {
	return g.at(series, g.last()).Throughput / g.at(series, g.first()).Throughput
}

// speedUps is how many times sooner CG, MG and FT are done at the end of the sweep, when they run one at a time.
func (g *grid) speedUps() (ratios []float64) {
	for i, before := range g.at(backToBack, g.first()).Jobs {
		after := g.at(backToBack, g.last()).Jobs[i]
		ratios = append(ratios, (before.End-before.Start)/(after.End-after.Start))
	}
	return ratios
}

// sharingGain is cc's throughput over that of running back to back.
func (g *grid) sharingGain(value string) float64 {
	return g.at("cc", value).Throughput / g.at(backToBack, value).Throughput
}

func (p *page) load() error {
	g, err := p.sweep(client.SimulationRequest{Load: []float64{0, 0.1, 0.25, 0.5, 0.75}, Bandwidth: []cluster.Mbps{fastLinks}}, "load", "load", "Sequential load")
	if err != nil {
		return err
	}
	var f findings
	// A fair scheduler leaves a job at least half of each CPU.
	const fairShare = 0.5
	f.expect("Jobs that spin lose more than the half of each CPU that the load can take", beats(fairShare, g.change(backToBack)),
		"back to back keeps %s of its throughput at a load of %s", percent(g.change(backToBack)), g.last())
	speedUps := g.speedUps()
	f.expect("CG, whose messages are the most frequent, suffers most", speedUps[cg] < min(speedUps[mg], speedUps[ft]),
		"run one at a time, CG takes %.1fx as long, MG %.1fx and FT %.1fx", 1/speedUps[cg], 1/speedUps[mg], 1/speedUps[ft])
	f.expect("Gangs lose no more than that half", !beats(fairShare, g.change("gang")), "`gang` keeps %s", percent(g.change("gang")))
	f.expect("Nor do jobs that block", !beats(fairShare, min(g.change("sb"), g.change("cc"))), "`sb` keeps %s, and `cc` %s", percent(g.change("sb")), percent(g.change("cc")))
	p.parts["loadFindings"] = f.String()
	return nil
}

func (p *page) bandwidth() error {
	g, err := p.sweep(client.SimulationRequest{Bandwidth: []cluster.Mbps{100, 1000, fastLinks, 100_000}}, "bandwidth", "bandwidth_mbps", "Mbit/s")
	if err != nil {
		return err
	}
	step := func(from, to int) float64 {
		return g.at(backToBack, g.values[to]).Throughput / g.at(backToBack, g.values[from]).Throughput
	}
	var f findings
	f.expect("Bandwidth has diminishing returns", step(2, 3) < step(1, 2) && step(1, 2) < step(0, 1),
		"back to back, each tenfold step gives %.2fx, %.2fx and %.2fx", step(0, 1), step(1, 2), step(2, 3))
	speedUps := g.speedUps()
	f.expect("FT, with its all-to-alls, gains most", speedUps[ft] > max(speedUps[cg], speedUps[mg]),
		"over the whole range CG gains %.0fx, MG %.0fx and FT %.0fx", speedUps[cg], speedUps[mg], speedUps[ft])
	f.expect("Sharing CPUs pays most on the slowest network, where jobs wait most", beats(g.sharingGain(g.first()), g.sharingGain(g.last())),
		"`cc` against back to back: %.2fx on the slowest, %.2fx on the fastest", g.sharingGain(g.first()), g.sharingGain(g.last()))
	p.parts["bandwidthFindings"] = f.String()
	return nil
}

func (p *page) buses() error {
	g, err := p.sweep(client.SimulationRequest{Buses: []int{1, 2, 4, 8, 16}, Bandwidth: []cluster.Mbps{fastLinks}}, "buses", "buses", "Buses")
	if err != nil {
		return err
	}
	var f findings
	f.expect("Conflicts cost throughput", beats(g.change(backToBack), 1), "back to back, %s buses give %.1fx the throughput of one", g.last(), g.change(backToBack))
	speedUps := g.speedUps()
	f.expect("FT suffers most from them", speedUps[ft] > max(speedUps[cg], speedUps[mg]),
		"on one bus CG takes %.1fx as long, MG %.1fx and FT %.1fx", speedUps[cg], speedUps[mg], speedUps[ft])
	f.expect("Sharing CPUs gains less when the network is the bottleneck", beats(g.sharingGain(g.last()), g.sharingGain(g.first())),
		"`cc` against back to back: %.2fx on one bus, %.2fx on %s", g.sharingGain(g.first()), g.sharingGain(g.last()), g.last())
	p.parts["busesFindings"] = f.String()
	return nil
}
