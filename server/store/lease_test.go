package store

import (
	"testing"
	"time"
)

func TestALeaseFromBeforeTheClockWasSetBackHasLapsed(t *testing.T) {
	s := open(t)
	_, err := s.TakeLease(t.Context(), time.Hour)
	check(t, err)
	if epoch, err := (&Store{leasing: s.leasing, server: "b"}).TakeLease(t.Context(), time.Minute); epoch == 0 {
		t.Errorf("it was not taken: %v", err)
	}
}

func TestACommitThatWasGivenUpCannotLandAfterALaterOne(t *testing.T) {
	s := open(t)
	epoch, err := s.TakeLease(t.Context(), time.Hour)
	check(t, err)
	// This one stands for a connection on which a commit is still travelling.
	late := &Store{pool: s.pool}
	if s.Commit(t.Context(), epoch, write(`SELECT 1/0`)) == nil {
		t.Fatal("the commit should have failed")
	}
	check(t, s.Commit(t.Context(), epoch, SetDraining("n1", false)))
	lateErr := late.Commit(t.Context(), epoch, SetDraining("n1", true))
	if drains, err := s.Drains(t.Context()); lateErr == nil || err != nil || len(drains) > 0 {
		t.Errorf("the late commit gave %v, and left %v (%v)", lateErr, drains, err)
	}
}
