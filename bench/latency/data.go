package main

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/cluster/infer/latency/planted"
	"github.com/huddle-sched/huddle/internal/table"
)

type matrix struct {
	name string
	planted.Network
}

// readData takes the folder of the matrices, or the one above it.
func readData(folder string) (matrices []matrix, tree planted.Network, err error) {
	if info, err := os.Stat(filepath.Join(folder, "latency")); err == nil && info.IsDir() {
		folder = filepath.Join(folder, "latency")
	}
	for _, name := range []string{"planetlab-490-t01", "planetlab-490-t10", "clouds-69-rtt", "seattle-99-t01"} {
		network, err := readMatrix(filepath.Join(folder, name+".csv"))
		if err != nil {
			return nil, tree, err
		}
		matrices = append(matrices, matrix{name, network})
	}
	if tree, err = readMatrix(filepath.Join(folder, "tree-1024.csv.gz")); err != nil {
		return nil, tree, err
	}
	numbers := map[string]int{}
	err = readRows(filepath.Join(folder, "tree-1024-racks.csv"), func(row *table.Reader) {
		if _, known := numbers[row.Text(1)]; !known {
			numbers[row.Text(1)] = len(numbers)
		}
		tree.Racks = append(tree.Racks, numbers[row.Text(1)])
	})
	if err == nil && len(tree.Racks) != tree.Nodes {
		err = errors.New("tree-1024-racks.csv does not have a row for each node")
	}
	return matrices, tree, err
}

// readMatrix averages the two directions of each pair. A pair with neither is NaN.
func readMatrix(path string) (planted.Network, error) {
	const oneWayPerRoundTrip = 500
	var cells [][]float64
	err := readRows(path, func(row *table.Reader) {
		values := make([]float64, row.Width()-1)
		for i := range values {
			values[i] = math.NaN()
			if !row.Empty(i + 1) {
				values[i] = row.Number(i + 1)
			}
		}
		cells = append(cells, values)
	})
	for _, values := range cells {
		if err == nil && len(values) != len(cells) {
			err = errors.New(path + ": the matrix is not square")
		}
	}
	return planted.Network{Nodes: len(cells), Latency: func(a, b int) cluster.Microseconds {
		there, back := cells[a][b], cells[b][a]
		if math.IsNaN(there) {
			there = back
		} else if math.IsNaN(back) {
			back = there
		}
		return cluster.Microseconds((there + back) / 2 * oneWayPerRoundTrip)
	}}, err
}

// readRows visits the rows after the header.
func readRows(path string, visit func(*table.Reader)) error {
	return table.ReadFile(path, func(file io.Reader) error {
		text, err := table.Text(file, table.MaxBytes)
		if err != nil {
			return err
		}
		rows := table.NewReader(text)
		if rows.Seek(func(line table.Candidate) bool { return len(line.Cells) > 1 }) && rows.Next() {
			for rows.Next() {
				visit(rows)
			}
		}
		return rows.Err()
	})
}
