package servers

import "syscall"

// ownGroup lets one signal reach a server and its workers, and ends the server
// if the harness is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
