package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

const (
	// MaxPairs limits the links of a cluster file, and its unreachable pairs.
	MaxPairs      = 2_000_000
	maxEntryBytes = 1 << 20
)

// jsonDecoder reads a cluster one entry at a time, so that an error can name
// the entry and its line, and a list that is too long is refused as it is read.
type jsonDecoder struct {
	*json.Decoder
	data []byte
	// fed is how much of data the Decoder has been given.
	fed int
}

// Read feeds the Decoder, which asks for more only while an entry is incomplete.
func (d *jsonDecoder) Read(buffer []byte) (int, error) {
	room := int(d.InputOffset()) + maxEntryBytes - d.fed
	switch {
	case d.fed == len(d.data):
		return 0, io.EOF
	case room <= 0:
		return 0, fmt.Errorf("an entry has at most %d MiB", maxEntryBytes>>20)
	}
	n := copy(buffer[:min(room, len(buffer))], d.data[d.fed:])
	d.fed += n
	return n, nil
}

func decodeJSON(data []byte) (cluster.Cluster, error) {
	d := &jsonDecoder{data: data}
	d.Decoder = json.NewDecoder(d)
	d.DisallowUnknownFields()
	described, err := d.decodeCluster()
	if err == nil {
		return described, nil
	}
	// Only a pass over the whole file gives the true offset of a syntax error.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
		err = fmt.Errorf("line %d: not valid JSON: %w", d.lineAt(max(syntax.Offset-1, 0)), syntax)
	}
	return cluster.Cluster{}, err
}

func (d *jsonDecoder) decodeCluster() (c cluster.Cluster, err error) {
	if start, _ := d.Token(); start != json.Delim('{') {
		return c, errors.New(`a cluster file is an object with a list of "nodes"`)
	}
	seen := map[string]bool{}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return c, err
		}
		field, _ := token.(string)
		if seen[field] {
			return c, d.errorAt(d.InputOffset(), field, errors.New("given twice"))
		}
		seen[field] = true
		if err := d.decodeField(field, &c); err != nil {
			return c, err
		}
	}
	if _, err := d.Token(); err != nil {
		return c, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return c, errors.New("there is more text after the cluster")
	}
	if !seen["nodes"] {
		return c, fmt.Errorf("nodes: %w", errMissing)
	}
	return c, nil
}

func (d *jsonDecoder) decodeField(field string, c *cluster.Cluster) (err error) {
	switch field {
	case "switches":
		c.Switches, err = decodeList[switchEntry](d, field, cluster.MaxNodes)
	case "nodes":
		c.Nodes, err = decodeList[nodeEntry](d, field, cluster.MaxNodes)
	case "links":
		c.Links, err = decodeList[pairEntry](d, field, MaxPairs)
	case "unreachable":
		c.Unreachable, err = decodeList[endsEntry](d, field, MaxPairs)
	case "$schema": // editors read it
		err = d.Decode(new(string))
	default:
		err = fmt.Errorf("line %d: unknown field %.60q: a cluster has switches, nodes, links and unreachable",
			d.lineAt(d.InputOffset()), field)
	}
	return err
}

func decodeList[E entry[T], T any](d *jsonDecoder, name string, limit int) (list []T, err error) {
	start, err := d.Token()
	if err != nil || start == nil {
		return nil, err
	}
	if start != json.Delim('[') {
		return nil, d.errorAt(d.InputOffset(), name, errors.New("must be a list"))
	}
	for d.More() {
		offset := d.InputOffset()
		if len(list) == limit {
			return nil, d.errorAt(offset, name, fmt.Errorf("has at most %d entries", limit))
		}
		value, field, err := decodeEntry[E](d)
		if err != nil {
			// The offset lies before the comma, which may be on the line above.
			offset = int64(len(d.data) - len(bytes.TrimLeft(d.data[offset:], ", \t\r\n")))
			return nil, d.errorAt(offset, strings.TrimSuffix(fmt.Sprintf("%s[%d].%s", name, len(list), field), "."), err)
		}
		list = append(list, value)
	}
	_, err = d.Token()
	return list, err
}

func decodeEntry[E entry[T], T any](d *jsonDecoder) (value T, field string, err error) {
	var decoded E
	if err = d.Decode(&decoded); err == nil {
		return decoded.resolve()
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The decoder's path also names embedded Go types, which alone have capitals.
		path := slices.DeleteFunc(strings.Split(wrong.Field, "."), func(step string) bool { return step != strings.ToLower(step) })
		return value, strings.Join(path, "."), fmt.Errorf("must be %s, found %.40s", describe(wrong.Type), wrong.Value)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return value, "", fmt.Errorf("measured_at %.40q is not a time such as 2026-01-31T12:00:00Z", wrong.Value)
	}
	return value, "", fmt.Errorf("%.100s", strings.TrimPrefix(err.Error(), "json: "))
}

func describe(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

func (d *jsonDecoder) errorAt(offset int64, path string, err error) error {
	return fmt.Errorf("line %d: %s: %w", d.lineAt(offset), path, err)
}

func (d *jsonDecoder) lineAt(offset int64) int {
	return 1 + bytes.Count(d.data[:offset], []byte{'\n'})
}
