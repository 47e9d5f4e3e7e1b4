package transfer

import (
	"fmt"
	"io"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
)

// The columns that name a transfer's nodes.
var (
	srcColumn = table.Column{Name: "src", Aliases: []string{"source", "sender", "from", "src node", "source node"}}
	dstColumn = table.Column{Name: "dst", Aliases: []string{"dest", "destination", "receiver", "target", "to", "dst node", "destination node"}}
)

// ReadFlows reads a table of src,dst,bytes. If known is set, the nodes must be its own.
func ReadFlows(input io.Reader, known *cluster.Network) (flows []Flow, err error) {
	total, router := int64(0), newRouter(Network{Known: known})
	columns := []table.Column{{Name: "bytes", Aliases: []string{"size", "size bytes", "total bytes"}}}
	err = readRows(input, MaxFlows, columns, func(rows *table.Reader, src, dst string) {
		flow := Flow{Src: src, Dst: dst, Bytes: rows.Count(2, MaxBytes)}
		if total += flow.Bytes; total > MaxBytes {
			rows.Failf("the transfers add up to more than %s", cluster.Bytes(MaxBytes).Rounded())
		}
		if known != nil {
			if _, err := router.ends(flow); err != nil {
				rows.Failf("%w", err)
			}
		}
		flows = append(flows, flow)
	})
	return flows, err
}

// readRows hands each row to use, whose columns follow the two of the nodes.
func readRows(input io.Reader, most int, columns []table.Column, use func(rows *table.Reader, src, dst string)) error {
	text, err := table.Text(input, table.MaxBytes)
	if err != nil {
		return err
	}
	rows := table.NewReader(text)
	if err := rows.Header(append([]table.Column{srcColumn, dstColumn}, columns...)...); err != nil {
		return err
	}
	for count := 1; rows.Next(); count++ {
		src, dst := table.Unescape(rows.Text(0)), table.Unescape(rows.Text(1))
		if err := CheckNodes(src, dst); err != nil {
			rows.Failf("%w", err)
		} else if count > most {
			rows.Failf("there are more than %d rows", most)
		}
		use(rows, src, dst)
	}
	return rows.Err()
}

// CheckNodes refuses names that no node can have.
func CheckNodes(src, dst string) error {
	if err := cluster.CheckName(src); err != nil {
		return fmt.Errorf("src: %w", err)
	}
	if err := cluster.CheckName(dst); err != nil {
		return fmt.Errorf("dst: %w", err)
	}
	return nil
}
