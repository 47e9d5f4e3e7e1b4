package protocol

// Volume is what one rank sent to another.
type Volume struct {
	Src      int32 `json:"src"`
	Dst      int32 `json:"dst"`
	Bytes    int64 `json:"bytes"`
	Messages int64 `json:"messages"`
}

// Observed is what one node saw of a job's traffic.
type Observed struct {
	Volumes []Volume `json:"volumes,omitempty"`
}

// JoinTraffic puts together what a job's nodes observed.
func JoinTraffic(nodes []Observed) (volumes []Volume) {
	for _, node := range nodes {
		volumes = append(volumes, node.Volumes...)
	}
	return volumes
}
