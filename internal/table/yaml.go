package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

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
			return nil, err
		case document.Content[0].ShortTag() == "!!null":
		case top != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here, and the file may have only one", document.Line)
		default:
			top = document.Content[0]
		}
	}
}
