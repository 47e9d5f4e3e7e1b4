package client

import (
	"context"
	"net/http"
)

// LaunchFileRequest asks for a placement's hosts in a launcher's format.
type LaunchFileRequest struct {
	Hosts       []string `json:"hosts" doc:"The node of each rank."`
	Format      string   `json:"format" doc:"Such as openmpi or torchrun; see /v1/launch-formats."`
	CPUsPerRank int      `json:"cpus_per_rank,omitempty" doc:"The cores that a rankfile binds each rank to; 1 when left out."`
	ByAddress   bool     `json:"by_address,omitempty" doc:"Write each node's address in place of its name."`
}

// LaunchFile is a launcher's file, with the command that reads it.
type LaunchFile struct {
	Name    string `json:"name" doc:"The name that the command expects the file under."`
	Text    string `json:"text"`
	Command string `json:"command" doc:"For a POSIX shell. It starts the ranks in their order."`
}

// LaunchFormat describes one launcher's file.
type LaunchFormat struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Shape   string `json:"shape" enum:"any,contiguous,equal" doc:"The mappings that it can hold: any, those with consecutive ranks on each node, or those with also as many on each."`
}

// LaunchFormatList holds every format.
type LaunchFormatList struct {
	Formats []LaunchFormat `json:"formats"`
}

// LaunchFile writes hosts in a launcher's format. A format that cannot hold them is a *Problem that says why.
func (c *Client) LaunchFile(ctx context.Context, request LaunchFileRequest) (LaunchFile, error) {
	return call[LaunchFile](ctx, c, http.MethodPost, "/v1/launch-files", request)
}

// LaunchFormats lists the formats that the server writes.
func (c *Client) LaunchFormats(ctx context.Context) ([]LaunchFormat, error) {
	list, err := call[LaunchFormatList](ctx, c, http.MethodGet, "/v1/launch-formats", nil)
	return list.Formats, err
}
