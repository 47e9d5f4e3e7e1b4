package launch

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// catchSignals returns a channel of the signals that are meant for the job.
func catchSignals() chan os.Signal {
	meant := []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}
	if !signal.Ignored(syscall.SIGHUP) {
		meant = append(meant, syscall.SIGHUP)
	}
	caught := make(chan os.Signal, len(meant))
	signal.Notify(caught, meant...)
	return caught
}

// isFromTerminal reports whether the launcher has the signal already, from a key
// that was pressed. To mpirun and srun, a second interrupt means to abort at once.
func isFromTerminal(s os.Signal) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp() && (s == syscall.SIGINT || s == syscall.SIGQUIT)
}
