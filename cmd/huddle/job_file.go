package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/huddle-sched/huddle/internal/table"
)

// maxJobFileBytes limits a job file, and what aliases may grow one of its fields to.
const maxJobFileBytes = 4 << 20

var asFlagName = strings.NewReplacer("_", "-", " ", "-")

// readFile gives the flags that are not set the values of a job file.
func (r *runFlags) readFile(path string, flags *pflag.FlagSet) error {
	text, err := readText(path, maxJobFileBytes)
	if err != nil {
		return err
	}
	if err := r.readJob(text, flags); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *runFlags) readJob(text string, flags *pflag.FlagSet) error {
	top, err := table.ParseYAML([]byte(text))
	if top == nil || top.Kind != yaml.MappingNode {
		return cmp.Or(err, errors.New("a job file has fields, such as `command: [hostname]` and `ranks: 4`"))
	}
	seen := map[string]bool{}
	for field := range slices.Chunk(top.Content, 2) {
		key, name := field[0], strings.ToLower(asFlagName.Replace(field[0].Value))
		err := errors.New("is given twice")
		if !seen[name] {
			seen[name], err = true, r.setField(name, field[1], flags)
		}
		if err != nil {
			return fmt.Errorf("line %d: %.60s: %w", key.Line, key.Value, err)
		}
	}
	return nil
}

func (r *runFlags) setField(name string, value *yaml.Node, flags *pflag.FlagSet) error {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	if name == "traffic" && value.Kind == yaml.SequenceNode && len(value.Content) > 0 && value.Content[0].Kind == yaml.MappingNode {
		return errors.New("names a traffic file, such as traffic.csv")
	}
	texts, err := textsOf(value, name == "env" || name == "selector")
	flag := flags.Lookup(name)
	switch {
	case flag == nil && name != "command" || name == "file" || name == "help":
		return errors.New("there is no such field; see huddle run --help")
	case err != nil:
		return err
	case name == "command" && value.Kind == yaml.ScalarNode && len(texts) == 1:
		r.job.Command = []string{"sh", "-c", texts[0]}
	case name == "command":
		r.job.Command = texts
	case name == "env":
		r.env = append(texts, r.env...)
	case !flag.Changed:
		if _, repeats := flag.Value.(pflag.SliceValue); !repeats && len(texts) > 1 {
			return errors.New("takes one value")
		}
		for _, text := range texts {
			if err := setFlag(flag, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// setFlag also takes YAML's words for true and false.
func setFlag(flag *pflag.Flag, text string) (err error) {
	var truth bool
	if flag.Value.Type() == "bool" && yaml.Unmarshal([]byte(text), &truth) == nil {
		text = fmt.Sprint(truth)
	} else if text, err = checkNumber(flag.Value, text); err != nil {
		return err
	}
	if flag.Value.Set(text) != nil {
		return fmt.Errorf("%.40q is not a valid %s", text, flag.Value.Type())
	}
	return nil
}

// textsOf returns a value, or those of a list, as they are written. With pairs, a mapping gives K=V.
func textsOf(value *yaml.Node, pairs bool) (texts []string, err error) {
	if value.Kind == yaml.ScalarNode && value.ShortTag() != "!!null" {
		return []string{value.Value}, nil
	}
	size := 0
	for i, item := range value.Content {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		switch size += len(item.Value); {
		case size > maxJobFileBytes:
			return nil, fmt.Errorf("aliases expand it past %d MiB", maxJobFileBytes>>20)
		case item.Kind != yaml.ScalarNode || value.Kind == yaml.MappingNode && !pairs:
			return nil, errors.New("must be a value or a list of values")
		case value.Kind == yaml.MappingNode && i%2 == 1:
			texts[len(texts)-1] += "=" + item.Value
		default:
			texts = append(texts, item.Value)
		}
	}
	return texts, nil
}
