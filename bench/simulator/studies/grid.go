//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/server/simulations/study"
)

// grid is results by series, such as the policy, and by the value of one other setting.
type grid struct {
	series, values []string
	results        map[[2]string]client.SimulationResult
}

// add takes the series from the named setting, unless the name is no setting's: then it is the series itself.
func (g *grid) add(results []client.SimulationResult, series, across string) {
	for _, result := range results {
		name, value := series, study.Setting(result.SimulationSettings, across)
		if slices.Contains(study.SettingNames, series) {
			name = study.Setting(result.SimulationSettings, series)
		}
		if g.results == nil {
			g.results = map[[2]string]client.SimulationResult{}
		}
		g.series, g.values, g.results[[2]string{name, value}] = appendNew(g.series, name), appendNew(g.values, value), result
	}
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func (g *grid) at(series, value string) client.SimulationResult {
	return g.results[[2]string{series, value}]
}

func (g *grid) first() string { return g.values[0] }

func (g *grid) last() string { return g.values[len(g.values)-1] }

// table has a row for each series.
func (g *grid) table(corner string, cell func(client.SimulationResult) string) string {
	rows := [][]string{append([]string{corner}, g.values...)}
	for _, series := range g.series {
		row := []string{series}
		for _, value := range g.values {
			row = append(row, cell(g.at(series, value)))
		}
		rows = append(rows, row)
	}
	return markdown(rows)
}

// jobTable has each job's response time in one series.
func (g *grid) jobTable(corner, series string) string {
	rows := [][]string{append([]string{corner}, g.values...)}
	for i, job := range g.at(series, g.first()).Jobs {
		row := []string{job.Name}
		for _, value := range g.values {
			row = append(row, figure(g.at(series, value).Jobs[i].Response))
		}
		rows = append(rows, row)
	}
	return markdown(rows)
}

func markdown(rows [][]string) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("|---", len(rows[0]))+"|"), "\n")
}

func figure(value float64) string { return fmt.Sprint(cluster.Significant(value)) }

func percent(share float64) string { return fmt.Sprintf("%.0f %%", 100*share) }

// verdict words a comparison, so that no sentence of the page can disagree with its figures.
func verdict(holds bool) string {
	if holds {
		return "holds"
	}
	return "**does not hold**"
}

// findings is a table of expectations.
type findings [][]string

func (f *findings) expect(expectation string, holds bool, evidence string, figures ...any) {
	*f = append(*f, []string{expectation, verdict(holds), fmt.Sprintf(evidence, figures...)})
}

func (f findings) String() string {
	return markdown(append([][]string{{"Expectation", "Verdict", "Figures"}}, f...))
}
