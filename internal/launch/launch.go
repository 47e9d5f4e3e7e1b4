// Package launch runs a user's own launcher, with the ranks in the order that Huddle chose.
package launch

import (
	"net/http"

	"github.com/huddle-sched/huddle/client"
)

// refuse returns the error for a command or a file that the user must change.
func refuse(format string, args ...any) error {
	return client.NewProblem(http.StatusUnprocessableEntity, format, args...)
}
