package client

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAWrongEnvironmentIsToldBothItsForms(t *testing.T) {
	for _, text := range []string{`{"THREADS":1}`, `["THREADS"]`, `"THREADS=1"`} {
		if err := json.Unmarshal([]byte(text), new(Environment)); err == nil || !strings.Contains(err.Error(), "values are strings, or a list of NAME=VALUE") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
