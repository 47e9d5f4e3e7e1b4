package study

import "errors"

// setting is a field that only some workloads heed.
type setting struct {
	field string
	isSet bool
}

// refuseIdle keeps a setting that can have no effect from passing for one that has none.
func (p *parser) refuseIdle(cause string, idle ...setting) {
	for _, s := range idle {
		if s.isSet {
			p.refuse(s.field, errors.New(cause))
		}
	}
}

func (p *parser) patternSettings() []setting {
	r := p.request
	return []setting{{"ranks", r.Ranks != 0}, {"steps", r.Steps != 0}, {"compute", r.Compute != ""}}
}

// traceSettings include those of patterns.
func (p *parser) traceSettings() []setting {
	r := p.request
	return append(p.patternSettings(), []setting{
		{"copies", r.Copies != 0}, {"dimemas", r.Dimemas != "" || p.inputs.Dimemas != nil}, {"latency", r.Latency != ""},
		{"startup", r.Startup != ""}, {"links", r.Links != 0}, {"speed", r.Speed != 0}, {"eager_limit", r.EagerLimit != ""},
		{"quantum", r.Quantum != ""}, {"place", r.Place}, {"pool", r.Pool != ""}, {"load", len(r.Load) > 0},
		{"bandwidth_mbps", len(r.Bandwidth) > 0}, {"buses", len(r.Buses) > 0}, {"buffers", len(r.Buffers) > 0},
	}...)
}
