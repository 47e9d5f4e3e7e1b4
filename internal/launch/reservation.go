package launch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/huddle-sched/huddle/client"
)

const (
	// renewalsPerTerm lets two renewals fail before the reservation lapses.
	renewalsPerTerm = 3
	releasePatience = 5 * time.Second
)

// hold renews a reservation until release is called. The job goes on whatever becomes of the server.
func hold(server *client.Client, id string, term time.Duration, tell func(string)) (release func()) {
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		renewals := time.Tick(term / renewalsPerTerm)
		for {
			select {
			case <-ctx.Done():
				return
			case <-renewals:
			}
			attempt, cancel := context.WithTimeout(ctx, term/renewalsPerTerm)
			_, err := server.Renew(attempt, id, client.Renewal{})
			cancel()
			if isGone(err) {
				tell("warning: the reservation has ended, so other jobs may be placed on these nodes")
				return
			} else if err != nil && ctx.Err() == nil {
				tell(fmt.Sprintf("warning: the reservation was not renewed: %v", err))
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		releasing, cancel := context.WithTimeout(context.Background(), releasePatience)
		defer cancel()
		if err := server.Release(releasing, id); err != nil && !isGone(err) {
			tell(fmt.Sprintf("warning: the reservation was not released, and lapses within %v: %v", term, err))
		}
	}
}

func isGone(err error) bool {
	problem, answered := errors.AsType[*client.Problem](err)
	return answered && problem.Status == http.StatusNotFound
}
