//go:build !linux

package postgres

import "syscall"

// childAttributes lets the binary build for the commands that need no database.
func childAttributes(user *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: user}
}
