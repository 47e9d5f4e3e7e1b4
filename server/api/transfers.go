package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/server/placer"
)

const longestTransferWait = time.Minute

// sentTransfers can tell a row's missing bytes from none.
type sentTransfers struct {
	client.TransferRequest
	Transfers []struct {
		client.TransferRow
		Bytes *int64 `json:"bytes"`
	} `json:"transfers"`
}

type transferInput struct {
	body[sentTransfers]
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat with the same key and body gets the first transfer, for as long as that is kept."`
}

type transferQuery struct {
	ID    string `path:"id"`
	Brief bool   `query:"brief" doc:"Leave out the pieces."`
	Wait  string `query:"wait" doc:"Wait this long for the transfer to end, such as 10s; at most 1m."`
}

func (r *routes) addTransfers() {
	submit := operation(http.MethodPost, "/v1/transfers", "submit-transfer", "Plan transfers, or have probes move files")
	route(r, forRole(client.Submit, creating(withBody[client.TransferRequest](r, submit))), r.submitTransfer)
	route(r, operation(http.MethodGet, "/v1/transfers", "list-transfers", "List the transfers, newest first"),
		func(ctx context.Context, in *Page) (client.TransferList, error) {
			return r.Transfers.List(ctx, callerOf(ctx), in.Cursor, in.Limit)
		})
	route(r, operation(http.MethodGet, "/v1/transfers/{id}", "get-transfer", "Get a transfer, with its latest plan"),
		func(ctx context.Context, in *transferQuery) (client.Transfer, error) {
			patience, err := placer.ParseDuration("wait", cmp.Or(in.Wait, "0s"), 0, longestTransferWait)
			if err != nil {
				return client.Transfer{}, err
			}
			return r.Transfers.Get(ctx, callerOf(ctx), in.ID, !in.Brief, patience)
		})
	route(r, forRole(client.Submit, operation(http.MethodDelete, "/v1/transfers/{id}", "cancel-transfer", "Cancel a transfer")),
		func(ctx context.Context, in *identified) (client.Transfer, error) {
			return r.Transfers.Cancel(ctx, callerOf(ctx), in.ID)
		})
}

func (r *routes) submitTransfer(ctx context.Context, in *transferInput) (client.Transfer, error) {
	sent, raw, err := in.decode()
	if err != nil {
		return client.Transfer{}, err
	}
	request := sent.TransferRequest
	if sent.Transfers != nil {
		request.Transfers = make([]client.TransferRow, len(sent.Transfers))
	}
	for i, row := range sent.Transfers {
		if row.Bytes == nil {
			return client.Transfer{}, client.Invalid(fmt.Sprintf("transfers[%d].bytes", i), errors.New("is missing"))
		}
		request.Transfers[i] = client.TransferRow{Src: row.Src, Dst: row.Dst, Bytes: *row.Bytes}
	}
	return r.Transfers.Submit(ctx, callerOf(ctx), request, repeatOf(ctx, in.IdempotencyKey, raw))
}
