package transfers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/state"
	"github.com/huddle-sched/huddle/server/store"
)

const maxNameBytes = 256

// admission is a request that is stored. answer is set unless that was done earlier.
type admission struct {
	store.KeyedTransfer
	answer *client.Transfer
}

// Submit answers a request for a plan once its round is planned, and one for files once it is stored.
func (s *Service) Submit(ctx context.Context, caller client.Caller, request client.TransferRequest, repeat store.Idempotency) (client.Transfer, error) {
	fresh := client.Transfer{ID: state.NewID(), Name: request.Name, Owner: caller.Name, State: client.Queued, SubmittedAt: time.Now().UTC()}
	result, err, _ := s.admissions.Do(cmp.Or(string(repeat.Key), fresh.ID), func() (any, error) {
		earlier, err := s.store.TransfersByKey(s.ctx, repeat.Key)
		switch {
		case err != nil:
			return nil, store.Unavailable(err)
		case len(earlier) > 0:
			return admission{KeyedTransfer: earlier[0]}, nil
		case len(request.Name) > maxNameBytes || strings.ContainsFunc(request.Name, unicode.IsControl):
			err = client.Invalid("name", fmt.Errorf("has at most %d bytes, and no control characters", maxNameBytes))
		case len(request.Files) > 0:
			err = s.admitMove(&fresh, caller, request, repeat)
		case request.Transfers != nil:
			err = s.admitPlan(&fresh, request, repeat)
		default:
			err = client.Invalid("transfers", errors.New("give transfers to plan, or files to move"))
		}
		s.state.Signal(listName)
		return admission{store.KeyedTransfer{ID: fresh.ID, RequestHash: repeat.Request}, &fresh}, err
	})
	if err != nil {
		return client.Transfer{}, err
	}
	switch admitted := result.(admission); {
	case !bytes.Equal(admitted.RequestHash, repeat.Request):
		return client.Transfer{}, client.Invalid("Idempotency-Key", fmt.Errorf("was used for another request, which made transfer %s", admitted.ID))
	case admitted.answer == nil:
		return s.Get(ctx, caller, admitted.ID, true, 0)
	default:
		return *admitted.answer, nil
	}
}

func (s *Service) admitPlan(answer *client.Transfer, request client.TransferRequest, repeat store.Idempotency) (err error) {
	if answer.TransferPlan, answer.PlannedAt, err = s.planInRound(request); err != nil {
		return err
	}
	answer.State, answer.EndedAt = client.Succeeded, time.Now().UTC()
	return s.state.Commit(store.AddTransfer(*answer, nil, repeat.Key, repeat.Request), store.TrimTransfers(answer.ID))
}

func (s *Service) admitMove(answer *client.Transfer, caller client.Caller, request client.TransferRequest, repeat store.Idempotency) error {
	request, err := cleanFiles(request)
	if err != nil {
		return err
	}
	if err := s.checkNodes(request.Files); err != nil {
		return err
	}
	s.admittingMove.Lock()
	defer s.admittingMove.Unlock()
	if err := s.checkRoom(); err != nil {
		return err
	}
	answer.Progress = &client.TransferProgress{Files: len(request.Files)}
	work := store.TransferWork{Request: request, Submitter: protocol.Submitter{User: caller.User, Admin: caller.Role == client.Admin}}
	if err := s.state.Commit(store.AddTransfer(*answer, &work, repeat.Key, repeat.Request)); err != nil {
		// It may be stored all the same, and the next leader would then move files for a caller who was refused.
		go s.persist(store.DeleteTransfer(answer.ID))
		return err
	}
	s.start(*answer, work)
	return nil
}

func (s *Service) checkRoom() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.moves) >= maxUnended {
		return client.NewProblem(http.StatusTooManyRequests, "%d transfers have yet to end: wait for some, or cancel them", len(s.moves))
	}
	return nil
}

func (s *Service) checkNodes(files []client.TransferFile) error {
	checked := map[string]bool{}
	for i, file := range files {
		for _, node := range []string{file.Src, file.Dst} {
			if checked[node] {
				continue
			}
			checked[node] = true
			_, hello, err := s.state.Probe(node)
			if problem, refused := errors.AsType[*client.Problem](err); refused && problem.Status == http.StatusNotFound {
				return client.Invalid(fmt.Sprintf("files[%d]", i), err)
			} else if err != nil {
				return err
			}
			if !hello.Shares {
				return client.NewProblem(http.StatusConflict, "%s shares no folder: start its probe with --share", node)
			}
		}
	}
	return nil
}
