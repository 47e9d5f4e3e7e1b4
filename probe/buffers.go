package probe

// BufferConfig describes the pool that the probe shares with jobs that use package transport.
type BufferConfig struct{}
