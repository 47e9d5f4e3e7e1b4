package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/huddle-sched/huddle/internal/table"
)

const (
	// MaxYAMLBytes is lower than MaxClusterBytes because the YAML parser holds the whole file as a tree.
	MaxYAMLBytes = 8 << 20
	// maxExpandedBytes limits what aliases may grow a file to.
	maxExpandedBytes = 4 * MaxYAMLBytes
	maxYAMLDepth     = 32
)

// textFields hold text even where YAML sees a number, as in "name: 007".
var textFields = []string{"name", "address", "arch", "from", "to", "labels"}

// transcriber rewrites YAML as JSON with every value on its original line,
// so that one decoder checks both and its errors hold for both.
type transcriber struct {
	out  bytes.Buffer
	line int
	// visited counts the bytes of all nodes met, once for each alias that leads to them.
	visited int
}

func yamlToJSON(data []byte) ([]byte, error) {
	if len(data) > MaxYAMLBytes {
		return nil, fmt.Errorf("a cluster file in YAML has at most %d MiB: use JSON", MaxYAMLBytes>>20)
	}
	top, err := table.ParseYAML(data)
	if top == nil {
		return nil, cmp.Or(err, errors.New("the cluster file holds only comments"))
	}
	t := transcriber{line: 1}
	err = t.value(top, false, 0)
	return t.out.Bytes(), err
}

// visit follows an alias, and stops those that loop or multiply.
func (t *transcriber) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	const bytesPerNode = 4
	if t.visited += bytesPerNode + len(node.Value); t.visited > maxExpandedBytes {
		return nil, fmt.Errorf("line %d: aliases expand the file past %d MiB", line, maxExpandedBytes>>20)
	}
	if depth > maxYAMLDepth {
		return nil, fmt.Errorf("line %d: an alias refers to itself, or values nest more than %d deep", line, maxYAMLDepth)
	}
	return node, nil
}

func (t *transcriber) value(node *yaml.Node, isText bool, depth int) error {
	for ; t.line < node.Line; t.line++ {
		t.out.WriteByte('\n')
	}
	node, err := t.visit(node, depth)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		t.out.WriteByte('{')
		err = t.fields(node, map[string]bool{}, isText, depth)
		t.out.WriteByte('}')
	case yaml.SequenceNode:
		t.out.WriteByte('[')
		for i, element := range node.Content {
			if i > 0 {
				t.out.WriteByte(',')
			}
			if err := t.value(element, isText, depth+1); err != nil {
				return err
			}
		}
		t.out.WriteByte(']')
	default:
		err = t.scalar(node, isText)
	}
	return err
}

// fields writes those of a mapping's fields that are not yet written, and then those that it merges with "<<".
func (t *transcriber) fields(mapping *yaml.Node, written map[string]bool, isText bool, depth int) error {
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := t.visit(pair[0], depth)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a field's name must be text", key.Line)
		case own[key.Value]:
			return fmt.Errorf("line %d: %.60q is given twice", key.Line, key.Value)
		case key.ShortTag() == "!!merge":
			merged = append(merged, pair[1])
		case !written[key.Value]:
			if len(written) > 0 {
				t.out.WriteByte(',')
			}
			written[key.Value] = true
			if err := t.field(key, pair[1], isText, depth); err != nil {
				return err
			}
		}
		own[key.Value] = true
	}
	return t.merge(merged, written, isText, depth)
}

func (t *transcriber) field(key, value *yaml.Node, isText bool, depth int) error {
	if err := t.value(&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key.Value, Line: key.Line}, true, depth); err != nil {
		return err
	}
	t.out.WriteByte(':')
	return t.value(value, isText || slices.Contains(textFields, key.Value), depth+1)
}

func (t *transcriber) merge(sources []*yaml.Node, written map[string]bool, isText bool, depth int) error {
	for _, source := range sources {
		source, err := t.visit(source, depth)
		switch {
		case err != nil:
		case source.Kind == yaml.SequenceNode:
			err = t.merge(source.Content, written, isText, depth+1)
		case source.Kind == yaml.MappingNode:
			err = t.fields(source, written, isText, depth+1)
		default:
			err = fmt.Errorf("line %d: << merges mappings only", source.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *transcriber) scalar(node *yaml.Node, isText bool) error {
	var value any
	switch tag := node.ShortTag(); {
	case tag == "!!null":
	case isText || tag == "!!str":
		value = node.Value
	case tag == "!!int" && len(node.Value) > 1 && node.Value[0] == '0':
		// YAML 1.1 reads 010 as eight, and YAML 1.2 as ten.
		return fmt.Errorf("line %d: %.40q is ambiguous: write it in decimal, without the leading zero", node.Line, node.Value)
	default:
		if err := node.Decode(&value); err != nil {
			return fmt.Errorf("line %d: %w", node.Line, err)
		}
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("line %d: %.40q is not a finite number", node.Line, node.Value)
	}
	t.out.Write(encoded)
	return nil
}
