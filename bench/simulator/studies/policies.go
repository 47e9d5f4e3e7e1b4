//go:build linux

package main

import (
	"fmt"
	"slices"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
)

const (
	fastLinks = cluster.Mbps(10_000)
	// near is the ratio within which two throughputs count as alike.
	near = 1.1
)

// beats needs a margin, since another seed moves a throughput by a few percent.
func beats(one, other float64) bool { return one > near*other }

var policies = []string{"gang", "local", "spin-yield", "sb", "pb", "dcs", "cc"}

// ranking gives each policy's throughput at the highest level, as a multiple of running the jobs back to back.
type ranking func(policy string) float64

func (r ranking) least(policies ...string) float64 { return slices.Min(r.of(policies)) }

func (r ranking) most(policies ...string) float64 { return slices.Max(r.of(policies)) }

func (r ranking) of(policies []string) (gains []float64) {
	for _, policy := range policies {
		gains = append(gains, r(policy))
	}
	return gains
}

var rankingClaims = []struct {
	text  string
	holds func(ranking) bool
}{
	{"`local` is the worst", func(r ranking) bool { return r("local") == r.least(policies...) }},
	{"`pb` and `dcs` recover part of its loss", func(r ranking) bool { return beats(r.least("pb", "dcs"), r("local")) }},
	{"`sb` beats `pb` and `dcs`", func(r ranking) bool { return beats(r("sb"), r.most("pb", "dcs")) }},
	{"`cc` beats `sb`, `pb` and `dcs`", func(r ranking) bool { return beats(r("cc"), r.most("sb", "pb", "dcs")) }},
	{"`sb` and `cc` keep up with back to back", func(r ranking) bool { return !beats(1, r.least("sb", "cc")) }},
	{"Blocking beats yielding: `sb` beats `spin-yield`", func(r ranking) bool { return beats(r("sb"), r("spin-yield")) }},
	{"`cc` keeps up with `gang`, with no timetable", func(r ranking) bool { return !beats(r("gang"), r("cc")) }},
}

// levels is the coscheduling paper's study, on today's platform and on two variations.
func (p *page) levels() error {
	platforms := []struct {
		name      string
		bandwidth cluster.Mbps
		quantum   string
	}{{"10 Gbit/s", fastLinks, ""}, {"1 Gbit/s", fastLinks / 10, ""}, {"10 Gbit/s, quantum of 100 ms", fastLinks, "100ms"}}
	gains, claims := [][]string{{"Policy"}}, [][]string{{"Expectation"}}
	for _, policy := range policies {
		gains = append(gains, []string{policy})
	}
	for _, claim := range rankingClaims {
		claims = append(claims, []string{claim.text})
	}
	for i, platform := range platforms {
		results, err := simulate(client.SimulationRequest{
			Copies: 2, Cosched: policies, Level: []int{1, 2, 3, 4, 6}, Bandwidth: []cluster.Mbps{platform.bandwidth}, Quantum: platform.quantum,
		}, p.mix...)
		if err != nil {
			return err
		}
		var g grid
		if g.add(results, "cosched", "level"); i == 0 {
			p.figures["levels"], p.parts["cpuTable"] = g.chart("Multiprogramming level"), cpuTable(&g)
		}
		gain := ranking(func(policy string) float64 { return g.at(policy, g.last()).Throughput / g.at(policy, "1").Throughput })
		gains[0], claims[0] = append(gains[0], platform.name), append(claims[0], platform.name)
		for j, policy := range policies {
			gains[j+1] = append(gains[j+1], fmt.Sprintf("%.2f", gain(policy)))
		}
		for j, claim := range rankingClaims {
			claims[j+1] = append(claims[j+1], verdict(claim.holds(gain)))
		}
	}
	p.parts["gainTable"], p.parts["rankingTable"] = markdown(gains), markdown(claims)
	return nil
}

func cpuTable(g *grid) string {
	rows := [][]string{{"Policy", "Computing", "Spinning", "Switching", "Idle", "CG's response, s", "MG's", "FT's"}}
	for _, policy := range g.series {
		r := g.at(policy, g.last())
		rows = append(rows, []string{policy, percent(r.CPU.Computing), percent(r.CPU.Spinning), percent(r.CPU.Switching), percent(r.CPU.Idle),
			figure(r.Jobs[0].Response), figure(r.Jobs[1].Response), figure(r.Jobs[2].Response)})
	}
	return markdown(rows)
}

// buffers is the buffer switch's study.
func (p *page) buffers() error {
	const stepBytes, steps, bitsPerGigabit = 1 << 20, 100, 1e9
	results, err := simulate(client.SimulationRequest{
		Pattern: []string{fmt.Sprint("ring:size=", stepBytes)}, Ranks: 4, Steps: steps, Compute: "0s", Copies: 8,
		Buffers: []string{"switched", "divided", "fm"}, Level: []int{1, 2, 4, 8}, Bandwidth: []cluster.Mbps{fastLinks}, Pool: "512KiB",
	})
	var g grid
	g.add(results, "buffers", "level")
	p.parts["bufferTable"] = g.table("Level", func(r client.SimulationResult) string {
		if r.Throughput == 0 {
			return "no credit"
		}
		return figure(r.Throughput * steps * stepBytes * 8 / bitsPerGigabit)
	})
	kept := func(mode string) float64 { return g.at(mode, g.last()).Throughput / g.at(mode, g.first()).Throughput }
	var f findings
	f.expect("Switched, the bandwidth stays level", !beats(1, kept("switched")), "%s is left at level %s", percent(kept("switched")), g.last())
	f.expect("Divided, it falls", beats(1, kept("divided")), "%s is left", percent(kept("divided")))
	p.parts["bufferFindings"] = f.String()
	return err
}
