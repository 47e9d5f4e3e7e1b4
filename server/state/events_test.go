package state

import "testing"

func TestAReaderOfEventsThatFallsBehindIsCutOffAlone(t *testing.T) {
	var s State
	stalled, keen := s.Subscribe(t.Context()), s.Subscribe(t.Context())
	for news := range 2 * subscriberBacklog {
		if s.events.broadcast(news); <-keen != news {
			t.Fatalf("the keen reader missed event %d", news)
		}
	}
	kept := 0
	for range stalled {
		kept++
	}
	if kept != subscriberBacklog {
		t.Errorf("%d events were kept for the stalled reader", kept)
	}
}
