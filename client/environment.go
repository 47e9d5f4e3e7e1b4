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
	err := json.Unmarshal(data, &settings)
	if err == nil {
		*e = Environment{}
		err = e.Set(settings...)
	} else {
		err = json.Unmarshal(data, (*map[string]string)(e))
	}
	if err != nil {
		return Invalid("env", errors.New("must be an object whose values are strings, or a list of NAME=VALUE"))
	}
	return nil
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
