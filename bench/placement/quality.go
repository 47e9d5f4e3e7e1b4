package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/huddle-sched/huddle/cluster/formats"
	"github.com/huddle-sched/huddle/internal/table"
	"github.com/huddle-sched/huddle/placement"
	"github.com/huddle-sched/huddle/placement/traffic"
)

// peers are the columns of reference.csv that are shown beside Huddle.
var peers = []string{"best_fit", "scotch", "scotch_on_best_nodes"}

// readTable returns the named columns of each row of a table. A missing column is empty.
func readTable(folder, file string, names ...string) (rows []map[string]string, err error) {
	err = table.ReadFile(filepath.Join(folder, file), func(input io.Reader) error {
		text, err := table.Text(input, table.MaxBytes)
		if err != nil {
			return err
		}
		columns := []table.Column{{Name: "name"}}
		for _, name := range names {
			columns = append(columns, table.Column{Name: name, Optional: true})
		}
		reader := table.NewReader(text)
		if err := reader.Header(columns...); err != nil {
			return err
		}
		for reader.Next() {
			row := map[string]string{}
			for i, column := range columns {
				row[column.Name] = reader.Text(i)
			}
			rows = append(rows, row)
		}
		return reader.Err()
	})
	return rows, err
}

func load(folder, clusterFile, trafficFile string) (*placement.Fabric, placement.Request, error) {
	network, err := formats.ReadFile(filepath.Join(folder, clusterFile))
	if err != nil {
		return nil, placement.Request{}, err
	}
	matrix, err := traffic.ReadFile(filepath.Join(folder, trafficFile))
	return placement.NewFabric(network), placement.Request{Traffic: matrix}, err
}

// quality prints each case's cost over the best known, beside the peers' recorded ones.
func (s settings) quality(folder string) error {
	cases, err := readTable(folder, "cases.csv", "cluster", "traffic")
	if err != nil {
		return err
	}
	references, err := readTable(folder, "reference.csv", append([]string{"objective", "best_known"}, peers...)...)
	if err != nil {
		return err
	}
	ratios := map[string][]float64{}
	var longest time.Duration
	fmt.Printf("%-36s %11s %7s %7s %8s %8s\n", "case", "cost", "/best", "/scotch", "wall ms", "cpu ms")
	for _, reference := range references {
		at := slices.IndexFunc(cases, func(row map[string]string) bool { return row["name"] == reference["name"] })
		if at < 0 || reference["objective"] != string(s.objective) || !s.only.MatchString(reference["name"]) {
			continue
		}
		fabric, request, err := load(folder, cases[at]["cluster"], cases[at]["traffic"])
		if err != nil {
			return err
		}
		result, err := s.place(fabric, request)
		if err != nil {
			return fmt.Errorf("%s: %w", reference["name"], err)
		}
		best, err := strconv.ParseFloat(reference["best_known"], 64)
		if err != nil {
			return fmt.Errorf("%s: %w", reference["name"], err)
		}
		cost, overScotch := s.of(result.Cost), "-"
		ratios["huddle"], longest = append(ratios["huddle"], cost/best), max(longest, result.wall)
		for _, peer := range peers {
			if peerCost, err := strconv.ParseFloat(reference[peer], 64); err == nil {
				ratios[peer] = append(ratios[peer], peerCost/best)
				if peer == "scotch" {
					overScotch = fmt.Sprintf("%.4f", cost/peerCost)
				}
			}
		}
		fmt.Printf("%-36s %11.6g %7.4f %7s %8.1f %8.1f\n", reference["name"], cost, cost/best, overScotch, milliseconds(result.wall), milliseconds(result.cpu))
	}
	for _, name := range append([]string{"huddle"}, peers...) {
		if values := ratios[name]; len(values) > 0 {
			fmt.Printf("%s over the best known: geometric mean %.4f, worst %.4f\n", name, geometricMean(values), slices.Max(values))
		}
	}
	fmt.Printf("longest case: %.0f ms\n", milliseconds(longest))
	return nil
}

// cross runs each case's traffic on two clusters of other cases, for which
// nothing was tuned, and prints the cost over the baseline's.
func (s settings) cross(folder string) error {
	cases, err := readTable(folder, "cases.csv", "cluster", "traffic")
	if err != nil {
		return err
	}
	var ratios []float64
	for i, row := range cases {
		for _, step := range []int{3, 8} {
			clusterFile := cases[(i+step)%len(cases)]["cluster"]
			name := filepath.Base(row["traffic"]) + "+" + filepath.Base(clusterFile)
			if !s.only.MatchString(name) {
				continue
			}
			fabric, request, err := load(folder, clusterFile, row["traffic"])
			if err != nil {
				return err
			}
			result, err := s.place(fabric, request)
			if refusal := new(placement.Refusal); errors.As(err, &refusal) {
				continue
			} else if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if cost := s.of(result.Cost); cost > 0 {
				ratios = append(ratios, cost/s.of(result.Baseline))
				fmt.Printf("%-56s %11.6g %7.4f %8.1f\n", name, cost, cost/s.of(result.Baseline), milliseconds(result.wall))
			}
		}
	}
	fmt.Printf("huddle over the baseline: geometric mean %.4f of %d cases\n", geometricMean(ratios), len(ratios))
	return nil
}
