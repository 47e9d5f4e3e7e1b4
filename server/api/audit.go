package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"github.com/huddle-sched/huddle/client"
)

func (r *routes) addAudit() {
	route(r, forRole(client.Admin, operation(http.MethodGet, "/v1/history/audit", "list-changes", "List who changed what, newest first")),
		func(ctx context.Context, in *Page) (client.ChangeList, error) {
			return r.State.Changes(ctx, in.Cursor, in.Limit)
		})
}

// audit records a call that succeeded, if it changed anything: one that needs more than read, or that made an id.
func (r *routes) audit(ctx context.Context, operation *huma.Operation, answer any) {
	if operation.Method == http.MethodGet {
		return
	}
	v, made := visitOf(ctx), textField(answer, "ID")
	if roleOf(operation) != client.Read || made != "" {
		subject := cmp.Or(chi.URLParamFromCtx(ctx, "name"), chi.URLParamFromCtx(ctx, "id"), made, textField(answer, "Name"))
		r.State.Audit(client.Change{At: time.Now().UTC(), Caller: v.caller.Name, Action: operation.OperationID, Subject: subject},
			roleOf(operation) != client.Admin)
	}
}

func textField(answer any, name string) string {
	if value := reflect.ValueOf(answer); value.Kind() == reflect.Struct {
		if field := value.FieldByName(name); field.Kind() == reflect.String {
			return field.String()
		}
	}
	return ""
}
