package latency

// Samples returns what the model was fitted to. The caller must not change them.
func (m *Model) Samples() []Sample { return m.samples }
