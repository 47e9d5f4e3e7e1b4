package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// falseSpace looks like a space in an editor, but is none to YAML.
var falseSpace = regexp.MustCompile(`(?m)^ *[\t\x{a0}]|[:-]\x{a0}`)

// ParseYAML returns the top value of a file's one document, or nil if it has none. Aliases are not expanded.
func ParseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var top *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return top, nil
		case err != nil:
			return nil, explainYAML(text, err)
		case document.Content[0].ShortTag() == "!!null":
		case top != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here, and the file may have only one", document.Line)
		default:
			top = document.Content[0]
		}
	}
}

func explainYAML(text []byte, err error) error {
	if found := falseSpace.FindIndex(text); found != nil {
		line := 1 + bytes.Count(text[:found[0]], []byte{'\n'})
		return fmt.Errorf("%w; line %d has a tab or a no-break space where YAML needs plain spaces", err, line)
	}
	return err
}
