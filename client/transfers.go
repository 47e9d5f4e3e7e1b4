package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// TransferRequest asks for a plan of Transfers, or for Files to be moved.
type TransferRequest struct {
	Name      string         `json:"name,omitempty"`
	Transfers []TransferRow  `json:"transfers,omitzero" doc:"What to plan. Nothing is moved."`
	Files     []TransferFile `json:"files,omitempty" doc:"What the probes are to move."`

	Algorithm     string  `json:"algorithm,omitempty" doc:"For transfers: auto, the default, or one of split, busiest, ldt, pst, sdt and guaranteed."`
	Guard         string  `json:"guard,omitempty" doc:"For transfers: how long a link rests after each piece, such as 1ms."`
	BandwidthMbps float64 `json:"bandwidth_mbps,omitempty" doc:"For transfers: plan for equal ports of this rate on one switch, under any names."`

	Overwrite bool `json:"overwrite,omitempty" doc:"For files: replace those that exist."`
	AllAtOnce bool `json:"all_at_once,omitempty" doc:"For files: send everything at once, with no plan."`
}

// TransferRow is what one node has for another. The rows of one pair add up.
type TransferRow struct {
	Src   string `json:"src"`
	Dst   string `json:"dst"`
	Bytes int64  `json:"bytes"`
}

// TransferFile is a file to copy. Its paths lie within the nodes' shared folders.
type TransferFile struct {
	Src     string `json:"src"`
	Dst     string `json:"dst"`
	Path    string `json:"path"`
	DstPath string `json:"dst_path,omitempty" doc:"The same as path when left out."`
}

// TransferPlan is a contention-free schedule, in seconds.
type TransferPlan struct {
	Algorithm  string          `json:"algorithm" doc:"The one that made the plan; round for a request that was planned with others."`
	Makespan   float64         `json:"makespan" doc:"When the last piece ends."`
	LowerBound float64         `json:"lower_bound" doc:"The busiest link's time, which no way of sending beats."`
	Guarantee  float64         `json:"guarantee,omitempty" doc:"The algorithm is proven to end within this many times the lower bound."`
	Transfers  []TransferPiece `json:"transfers,omitzero" doc:"By start. Left out in lists."`
}

// TransferPiece is a run of a pair's bytes, sent at the path's full rate.
type TransferPiece struct {
	Src    string  `json:"src"`
	Dst    string  `json:"dst"`
	Offset int64   `json:"offset"`
	Bytes  int64   `json:"bytes"`
	Start  float64 `json:"start"`
	End    float64 `json:"end"`
}

// Transfer is a request as it stands, with its latest plan. One that moves nothing succeeds once it is planned.
type Transfer struct {
	ID     string   `json:"id"`
	Name   string   `json:"name,omitempty"`
	Owner  string   `json:"owner" doc:"The name of the token that submitted it."`
	State  JobState `json:"state" enum:"queued,running,succeeded,failed,cancelled"`
	Reason string   `json:"reason,omitempty" doc:"What holds it up, or why it failed."`

	SubmittedAt time.Time `json:"submitted_at"`
	StartedAt   time.Time `json:"started_at,omitzero" doc:"When its files began to move."`
	PlannedAt   time.Time `json:"planned_at,omitzero" doc:"Time zero of the plan. The requests of one round share it."`
	EndedAt     time.Time `json:"ended_at,omitzero"`

	Progress *TransferProgress `json:"progress,omitempty" doc:"Set if the request moves files."`
	TransferPlan
}

// TransferProgress is how much of a request has arrived.
type TransferProgress struct {
	Files     int   `json:"files"`
	FilesDone int   `json:"files_done" doc:"Checked, synced and in place."`
	Bytes     int64 `json:"bytes" doc:"0 until the senders have been asked."`
	BytesDone int64 `json:"bytes_done"`
}

// TransferList is one page of requests, newest first, without their pieces.
type TransferList struct {
	Transfers []Transfer `json:"transfers"`
	Next      string     `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// SubmitTransfer returns a plan once its round is planned, and a request that moves files once it is stored.
func (c *Client) SubmitTransfer(ctx context.Context, request TransferRequest) (Transfer, error) {
	return call[Transfer](ctx, c, http.MethodPost, "/v1/transfers", request)
}

// Transfers returns the requests that the server keeps.
func (c *Client) Transfers(ctx context.Context) ([]Transfer, error) {
	return allPages(ctx, c, "/v1/transfers", func(page TransferList) ([]Transfer, string) { return page.Transfers, page.Next })
}

// Transfer returns one request with its pieces.
func (c *Client) Transfer(ctx context.Context, id string) (Transfer, error) {
	return call[Transfer](ctx, c, http.MethodGet, transferPath(id), nil)
}

// AwaitTransfer returns a request without its pieces, once it has ended or patience has run out.
func (c *Client) AwaitTransfer(ctx context.Context, id string, patience time.Duration) (Transfer, error) {
	return call[Transfer](ctx, c, http.MethodGet, transferPath(id)+"?brief=true&wait="+url.QueryEscape(patience.String()), nil)
}

// CancelTransfer stops a request. Whole files stay, and partial ones are removed.
func (c *Client) CancelTransfer(ctx context.Context, id string) (Transfer, error) {
	return call[Transfer](ctx, c, http.MethodDelete, transferPath(id), nil)
}

func transferPath(id string) string { return "/v1/transfers/" + url.PathEscape(id) }
