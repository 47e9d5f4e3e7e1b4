package placement

import "strings"

// These are far above real use: a node has at most cluster.MaxLabels labels.
const (
	maxSelectors     = 256
	maxSelectorBytes = 1024
)

// selector is one label test.
type selector struct {
	key, value string
	// anyValue tests only whether the label is there.
	anyValue bool
	negated  bool
}

func parseSelectors(texts []string) ([]selector, error) {
	if len(texts) > maxSelectors {
		return nil, invalid("selector", "there are %d, and the limit is %d", len(texts), maxSelectors)
	}
	var selectors []selector
	for _, text := range texts {
		if len(text) > maxSelectorBytes {
			return nil, invalid("selector", "each has at most %d bytes", maxSelectorBytes)
		}
		key, value, hasValue := strings.Cut(text, "=")
		s := selector{value: strings.TrimSpace(value), anyValue: !hasValue}
		if hasValue {
			key, s.negated = strings.CutSuffix(key, "!")
		} else {
			key, s.negated = strings.CutPrefix(key, "!")
		}
		s.key = strings.TrimSpace(key)
		if s.key == "" || strings.ContainsAny(s.key, "! ") || strings.HasPrefix(value, "=") {
			return nil, invalid("selector", "%.80q is none of KEY=VALUE, KEY!=VALUE, KEY and !KEY", text)
		}
		selectors = append(selectors, s)
	}
	return selectors, nil
}

func matchAll(selectors []selector, labels map[string]string) bool {
	for _, s := range selectors {
		value, present := labels[s.key]
		if (present && (s.anyValue || value == s.value)) == s.negated {
			return false
		}
	}
	return true
}
