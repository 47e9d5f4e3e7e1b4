// Package formats reads and writes clusters and latency matrices.
package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/internal/table"
)

// MaxClusterBytes limits a cluster file, unpacked.
const MaxClusterBytes = 128 << 20

// ReadFile reads the cluster file at path, and checks it.
func ReadFile(path string) (network *cluster.Network, err error) {
	err = table.ReadFile(path, func(file io.Reader) error {
		described, err := Read(file)
		if err == nil {
			network, err = cluster.NewNetwork(described)
		}
		return err
	})
	return network, err
}

// Read decodes a cluster file in JSON or YAML, or Slurm's topology.conf, gzipped or not.
// It checks the form; cluster.NewNetwork checks the meaning.
func Read(r io.Reader) (cluster.Cluster, error) {
	text, err := table.Text(r, MaxClusterBytes)
	if err != nil {
		return cluster.Cluster{}, err
	}
	data, err := io.ReadAll(text)
	if err != nil {
		return cluster.Cluster{}, err
	}
	switch content := bytes.TrimSpace(data); {
	case len(content) == 0:
		return cluster.Cluster{}, errors.New("the cluster file is empty")
	case slurmStart.Match(content):
		return readSlurm(data)
	case content[0] != '{' && content[0] != '/': // a comment is bad JSON rather than bad YAML
		if data, err = yamlToJSON(data); err != nil {
			return cluster.Cluster{}, err
		}
	}
	return decodeJSON(data)
}

// Write writes a cluster file in JSON, with one switch, node or link on each line.
func Write(w io.Writer, c cluster.Cluster) error {
	out := bufio.NewWriter(w)
	var errs []error
	fmt.Fprint(out, "{\n")
	if len(c.Switches) > 0 {
		errs = append(errs, writeList(out, "switches", c.Switches))
		fmt.Fprint(out, ",\n")
	}
	errs = append(errs, writeList(out, "nodes", c.Nodes))
	if len(c.Links) > 0 {
		fmt.Fprint(out, ",\n")
		errs = append(errs, writeList(out, "links", c.Links))
	}
	if len(c.Unreachable) > 0 {
		fmt.Fprint(out, ",\n")
		errs = append(errs, writeList(out, "unreachable", c.Unreachable))
	}
	fmt.Fprint(out, "\n}\n")
	return errors.Join(append(errs, out.Flush())...)
}

func writeList[T any](out *bufio.Writer, name string, entries []T) error {
	fmt.Fprintf(out, "  %q: [", name)
	separator := "\n"
	for i, entry := range entries {
		line, err := json.Marshal(entry)
		if err != nil {
			return fmt.Errorf("%s[%d]: %w", name, i, err)
		}
		fmt.Fprintf(out, "%s    %s", separator, line)
		separator = ",\n"
	}
	fmt.Fprint(out, "\n  ]")
	return nil
}
