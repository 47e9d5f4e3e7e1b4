package client

import (
	"encoding/json"
	"errors"
	"strings"
)

// Environment holds a job's variables by name.
type Environment map[string]string

// UnmarshalJSON takes an object, or a list of K=V as --env does.
func (e *Environment) UnmarshalJSON(data []byte) error {
	var settings []string
	if json.Unmarshal(data, &settings) != nil {
		return json.Unmarshal(data, (*map[string]string)(e))
	}
	*e = Environment{}
	return e.Set(settings...)
}

// Set adds variables that are written as K=V.
func (e Environment) Set(settings ...string) error {
	for _, setting := range settings {
		name, value, found := strings.Cut(setting, "=")
		if !found || name == "" {
			return errors.New("each variable must be written as NAME=VALUE")
		}
		e[name] = value
	}
	return nil
}
