package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/huddle-sched/huddle/cluster"
)

// PlacementRequest describes a job. It has at most one of Pattern, Traffic and TrafficText.
type PlacementRequest struct {
	Ranks         int      `json:"ranks,omitempty" doc:"Follows from the traffic or the pattern's grid when left out."`
	Pattern       string   `json:"pattern,omitempty" doc:"Such as ring or halo3d:16x8x8; see /v1/patterns."`
	Traffic       []Flow   `json:"traffic,omitempty"`
	TrafficText   string   `json:"traffic_text,omitempty" doc:"The text of a traffic file, in any form that huddle place reads."`
	RanksPerNode  int      `json:"ranks_per_node,omitempty" doc:"Exactly this many on each node used; one node takes the remainder."`
	Contiguous    bool     `json:"contiguous,omitempty" doc:"Keep each node's ranks consecutive."`
	CPUsPerRank   int      `json:"cpus_per_rank,omitempty" doc:"1 when left out."`
	MemoryPerRank string   `json:"memory_per_rank,omitempty" doc:"Such as 2GiB."`
	GPUsPerRank   int      `json:"gpus_per_rank,omitempty"`
	Selector      []string `json:"selector,omitempty" doc:"Label tests that a node must all pass: k=v, k!=v, k or !k."`
	Include       []string `json:"include,omitempty" doc:"The only nodes that may be used."`
	Exclude       []string `json:"exclude,omitempty" doc:"Nodes that may not be used."`
	OneSwitch     string   `json:"one_switch,omitempty" enum:"require,prefer" doc:"Keep the job under one switch."`
	Objective     string   `json:"objective,omitempty" enum:"time,total" doc:"time when left out."`
	Budget        string   `json:"budget,omitempty" doc:"Wall time to search, such as 200ms. When left out, a fixed amount of work."`
	Seed          uint64   `json:"seed,omitempty"`
	WithBaseline  bool     `json:"with_baseline,omitempty" doc:"Also answer with the baseline's hosts."`
	Reserve       string   `json:"reserve,omitempty" doc:"Hold the resources for this long, such as 10m."`
}

// Flow is what one rank sends to another.
type Flow struct {
	Src      int32  `json:"src"`
	Dst      int32  `json:"dst"`
	Bytes    int64  `json:"bytes"`
	Messages *int64 `json:"messages,omitempty" doc:"1 when left out."`
}

// Cost is a placement's communication cost, in seconds.
type Cost struct {
	Time  float64 `json:"time" doc:"The busiest link's time plus the longest wait of any rank: a floor on the time spent communicating."`
	Total float64 `json:"total" doc:"The sum over all flows of messages × latency + bits / bandwidth."`
}

// Placement is the answer to a PlacementRequest.
type Placement struct {
	ID            string      `json:"id,omitempty" doc:"Set when the resources are reserved."`
	Owner         string      `json:"owner,omitempty" doc:"The name of the token that reserved them."`
	ExpiresAt     time.Time   `json:"expires_at,omitzero"`
	Hosts         []string    `json:"hosts" doc:"The node of each rank."`
	Objective     string      `json:"objective" enum:"time,total"`
	Cost          Cost        `json:"cost"`
	Baseline      Cost        `json:"baseline" doc:"The cost of filling nodes in listed order."`
	BaselineHosts []string    `json:"baseline_hosts,omitempty" doc:"The baseline's node of each rank, if asked for."`
	LowerBound    Cost        `json:"lower_bound" doc:"No placement costs less."`
	Gain          float64     `json:"gain" doc:"The baseline's cost over this one's, for the objective; 0 when only this one costs nothing."`
	NoGain        bool        `json:"no_gain" doc:"Reordering gains nothing over the baseline."`
	Bottleneck    *Bottleneck `json:"bottleneck,omitempty"`
	PerRank       Resources   `json:"per_rank"`
	Warnings      []string    `json:"warnings,omitempty"`
	Launch        string      `json:"launch" doc:"The command that keeps this order, given the hosts, one a line, in huddle-hosts.txt."`
}

// Resources are what one rank takes.
type Resources struct {
	CPUs   int           `json:"cpus"`
	Memory cluster.Bytes `json:"memory"`
	GPUs   int           `json:"gpus"`
}

// Bottleneck is the link that is busy for longest.
type Bottleneck struct {
	Link      string  `json:"link" doc:"The node or switch whose uplink it is, or a pair of nodes."`
	Direction string  `json:"direction,omitempty" enum:"up,down"`
	Seconds   float64 `json:"seconds"`
}

// Refusal says why a job does not fit.
type Refusal struct {
	Ranks      int         `json:"ranks"`
	Room       int         `json:"room" doc:"How many ranks would fit now."`
	Never      bool        `json:"never" doc:"The job would not fit even on the idle cluster."`
	Shortfalls []Shortfall `json:"shortfalls"`
}

// Shortfall counts the nodes that fail on one need.
type Shortfall struct {
	Need  string `json:"need"`
	Nodes int    `json:"nodes"`
}

// PlacementList is one page of reservations.
type PlacementList struct {
	Placements []Placement `json:"placements"`
	Next       string      `json:"next" doc:"The cursor of the next page; empty on the last."`
}

// Renewal extends a reservation.
type Renewal struct {
	Reserve string `json:"reserve,omitempty" doc:"How long to hold it from now. When left out, as long as was last asked."`
}

// Pattern describes a traffic pattern.
type Pattern struct {
	Name    string `json:"name"`
	Example string `json:"example"`
	Summary string `json:"summary"`
}

// PatternList holds every pattern.
type PatternList struct {
	Patterns []Pattern `json:"patterns"`
}

// Place asks for a placement. When the job does not fit, the error is a *Problem with a Refusal.
func (c *Client) Place(ctx context.Context, request PlacementRequest) (Placement, error) {
	return call[Placement](ctx, c, http.MethodPost, "/v1/placements", request)
}

// Patterns lists the traffic patterns that the server knows.
func (c *Client) Patterns(ctx context.Context) ([]Pattern, error) {
	list, err := call[PatternList](ctx, c, http.MethodGet, "/v1/patterns", nil)
	return list.Patterns, err
}

// Reservations returns every live reservation.
func (c *Client) Reservations(ctx context.Context) ([]Placement, error) {
	return allPages(ctx, c, "/v1/placements", func(page PlacementList) ([]Placement, string) { return page.Placements, page.Next })
}

// Reservation returns one live reservation.
func (c *Client) Reservation(ctx context.Context, id string) (Placement, error) {
	return call[Placement](ctx, c, http.MethodGet, placementPath(id), nil)
}

// Renew extends a reservation.
func (c *Client) Renew(ctx context.Context, id string, renewal Renewal) (Placement, error) {
	return call[Placement](ctx, c, http.MethodPost, placementPath(id)+"/renew", renewal)
}

// Release ends a reservation.
func (c *Client) Release(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, placementPath(id), nil, nil)
}

func placementPath(id string) string { return "/v1/placements/" + url.PathEscape(id) }
