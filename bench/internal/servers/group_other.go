//go:build !linux

package servers

import "syscall"

// ownGroup lets one signal reach a server and its workers.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
