//go:build linux

package runner

// event is a channel that is closed when something has happened.
type event chan struct{}

func (e event) happened() bool {
	select {
	case <-e:
		return true
	default:
		return false
	}
}

// announce must not be called by two goroutines at once.
func (e event) announce() {
	if !e.happened() {
		close(e)
	}
}
