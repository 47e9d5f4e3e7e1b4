package postgres

import "syscall"

// childAttributes keep a terminal's Ctrl-C from the database, and end it when its supervisor is killed.
func childAttributes(user *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: user, Setpgid: true, Pdeathsig: fastShutdown}
}
