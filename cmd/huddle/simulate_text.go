package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
	"github.com/huddle-sched/huddle/server/simulations/study"
	"github.com/huddle-sched/huddle/web"
)

const (
	// tabledJobs is the most jobs that each get a column of the table.
	tabledJobs     = 12
	secondsPerHour = 3600
)

func printSimulation(report client.SimulationReport, output *format) error {
	switch output.chosen {
	case "json":
		return printJSON(report)
	case "html":
		out := bufio.NewWriter(os.Stdout)
		return errors.Join(web.WriteReport(out, "simulation", report), out.Flush())
	case "table":
		return printText(func(w io.Writer) { showSimulation(w, report) })
	}
	for _, note := range report.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	out := csv.NewWriter(os.Stdout)
	if output.chosen == "csv" {
		writeRuns(out, report)
	} else {
		writeSimulatedJobs(out, report)
	}
	out.Flush()
	return out.Error()
}

func settingTexts(result client.SimulationResult, names []string) (texts []string) {
	for _, name := range names {
		texts = append(texts, study.Setting(result.SimulationSettings, name))
	}
	return texts
}

func showSimulation(w io.Writer, report client.SimulationReport) {
	line := func(first []string, rest ...string) {
		var cells []any
		for _, cell := range slices.Concat(first, rest) {
			cells = append(cells, cell)
		}
		row(w, cells...)
	}
	row(w, report.Workload+"; on "+report.Platform)
	row(w)
	columns := study.Columns(report.Varied)
	headings := strings.Fields(strings.ToUpper(strings.Join(columns, " ")))
	slowdownHeading := "BOUNDED SLOWDOWN"
	if report.Results[0].CPU != nil {
		slowdownHeading = "SLOWDOWN"
	}
	line(headings, "MAKESPAN", "JOBS/HOUR", "UTILISATION", "MEAN WAIT", "MEAN RESPONSE", slowdownHeading)
	for _, r := range report.Results {
		slowdown := r.MeanBoundedSlowdown
		if r.CPU != nil {
			slowdown = r.MeanSlowdown
		}
		line(settingTexts(r, columns), simulatedTime(r.Makespan), threeDigits(r.Throughput*secondsPerHour), fmt.Sprintf("%.1f %%", 100*r.Utilisation),
			simulatedTime(r.MeanWait), simulatedTime(r.MeanResponse), threeDigits(slowdown))
	}
	if jobs := report.Results[0].Jobs; len(jobs) > 1 && len(jobs) <= tabledJobs {
		fmt.Fprintln(w, "\nResponse time of each job:")
		line(headings, eachJob(jobs, func(job client.SimulatedJob) string { return job.Name })...)
		for _, r := range report.Results {
			line(settingTexts(r, columns), eachJob(r.Jobs, func(job client.SimulatedJob) string { return simulatedTime(job.Response) })...)
		}
	}
	for i, note := range report.Notes {
		if i == 0 {
			row(w)
		}
		row(w, note)
	}
}

func threeDigits(value float64) string {
	return strconv.FormatFloat(cluster.Significant(value), 'f', -1, 64)
}

func simulatedTime(length float64) string {
	if length >= 10*secondsPerHour {
		return threeDigits(length/secondsPerHour) + " h"
	}
	return seconds(length)
}

func eachJob(jobs []client.SimulatedJob, text func(client.SimulatedJob) string) (texts []string) {
	for _, job := range jobs {
		texts = append(texts, text(job))
	}
	return texts
}

// writeFigures leaves any error for the writer's Error.
func writeFigures(out *csv.Writer, texts []string, figures ...float64) {
	for _, figure := range figures {
		texts = append(texts, strconv.FormatFloat(figure, 'f', -1, 64))
	}
	_ = out.Write(texts)
}

func writeRuns(out *csv.Writer, report client.SimulationReport) {
	writeFigures(out, slices.Concat(study.SettingNames, []string{
		"makespan", "throughput", "utilisation", "mean_wait", "max_wait", "mean_response", "mean_bounded_slowdown", "mean_slowdown",
	}))
	for _, r := range report.Results {
		writeFigures(out, settingTexts(r, study.SettingNames),
			r.Makespan, r.Throughput, r.Utilisation, r.MeanWait, r.MaxWait, r.MeanResponse, r.MeanBoundedSlowdown, r.MeanSlowdown)
	}
}

func writeSimulatedJobs(out *csv.Writer, report client.SimulationReport) {
	writeFigures(out, slices.Concat(study.SettingNames, []string{"job", "ranks", "submit", "start", "end", "wait", "response", "alone"}))
	for _, r := range report.Results {
		settings := slices.Clip(settingTexts(r, study.SettingNames))
		for _, job := range r.Jobs {
			writeFigures(out, append(settings, table.Escape(job.Name)), float64(job.Ranks), job.Submit, job.Start, job.End, job.Wait, job.Response, job.Alone)
		}
	}
}
