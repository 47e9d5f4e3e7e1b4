package protocol

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// SampleInterval is how often a probe gossips a sample.
const SampleInterval = 2 * time.Second

// Sample is a node's small periodic report. It has no date, since clocks jump.
type Sample struct {
	Node     string `json:"node"`
	Instance string `json:"instance"`
	Sequence uint64 `json:"sequence"`
	// CPU is the share of the node's processors in use, from 0 to 1.
	CPU        float64              `json:"cpu"`
	Load       float64              `json:"load"`
	UsedMemory int64                `json:"used_memory"`
	Traffic    cluster.Mbps         `json:"traffic_mbps"`
	Latency    cluster.Microseconds `json:"latency_us"`
	Bandwidth  cluster.Mbps         `json:"bandwidth_mbps"`
}

const maxFigure = 1e9

// Plausible reports whether a figure could have been measured. NaN cannot.
func Plausible[T ~float64](figure T) bool { return figure >= 0 && figure <= maxFigure }

// Plausible reports whether every figure could have been measured.
func (s Sample) Plausible() bool {
	return s.CPU >= 0 && s.CPU <= 1 && s.UsedMemory >= 0 &&
		Plausible(s.Load) && Plausible(s.Traffic) && Plausible(s.Latency) && Plausible(s.Bandwidth)
}

// Sign encodes the sample for gossip, whose shared key proves membership but not identity.
func (s Sample) Sign(key ed25519.PrivateKey) ([]byte, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return append(ed25519.Sign(key, body), body...), nil
}

// OpenSample decodes what Sign wrote. keyOf returns a node's key, or nil for a stranger.
func OpenSample(signed []byte, keyOf func(node string) ed25519.PublicKey) (Sample, error) {
	if len(signed) < ed25519.SignatureSize {
		return Sample{}, errors.New("the sample is too short")
	}
	signature, body := signed[:ed25519.SignatureSize], signed[ed25519.SignatureSize:]
	var sample Sample
	if err := json.Unmarshal(body, &sample); err != nil {
		return Sample{}, err
	}
	if key := keyOf(sample.Node); key == nil || !ed25519.Verify(key, body, signature) {
		return Sample{}, errors.New("the sample is not signed by the node that it names")
	}
	return sample, nil
}
