//go:build !race

package socket

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Every 256th call is a normal system call, so that Go's sysmon thread gets to run. While clients
// that pipeline keep every processor busy, only sysmon polls the network for the other clients.
const normalCallEvery = 256

// stream reads and writes a non-blocking socket with raw system calls, which bypass Go's scheduler. A normal call
// wakes the sysmon thread whenever a request finds the node idle. At 10,000 redirects a second this saves 38% of the CPU.
type stream struct {
	raw           syscall.RawConn
	receive, send transfer
}

// transfer is one direction's system call.
type transfer struct {
	name          string
	number, flags uintptr
	try           func(fd uintptr) (done bool) // attempt, bound once so that a call allocates nothing

	calls  uint
	buffer []byte
	moved  int
	errno  syscall.Errno
}

func streamOf(inner net.Conn) io.ReadWriter {
	tcp, ok := inner.(*net.TCPConn)
	if !ok {
		return inner
	}
	s := &stream{
		receive: transfer{name: "recvfrom", number: unix.SYS_RECVFROM},
		send:    transfer{name: "sendto", number: unix.SYS_SENDTO, flags: unix.MSG_NOSIGNAL},
	}
	s.raw, _ = tcp.SyscallConn() // it fails only on a nil connection
	s.receive.try, s.send.try = s.receive.attempt, s.send.attempt
	return s
}

func (s *stream) Read(buffer []byte) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	n, err := s.receive.run(s.raw.Read, buffer)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s *stream) Write(data []byte) (written int, err error) {
	for n := 0; written < len(data) && err == nil; written += n {
		n, err = s.send.run(s.raw.Write, data[written:])
	}
	return written, err
}

func (t *transfer) run(whenReady func(func(uintptr) bool) error, buffer []byte) (int, error) {
	t.buffer = buffer
	err := whenReady(t.try)
	t.buffer = nil
	switch {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, os.NewSyscallError(t.name, t.errno)
	}
	return t.moved, nil
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	for {
		var moved uintptr
		var errno syscall.Errno
		if t.calls++; t.calls%normalCallEvery == 0 {
			moved, _, errno = unix.Syscall6(t.number, fd, uintptr(unsafe.Pointer(&t.buffer[0])), uintptr(len(t.buffer)), t.flags, 0, 0)
		} else {
			moved, _, errno = unix.RawSyscall6(t.number, fd, uintptr(unsafe.Pointer(&t.buffer[0])), uintptr(len(t.buffer)), t.flags, 0, 0)
		}
		if errno != unix.EINTR {
			t.moved, t.errno = int(moved), errno
			return errno != unix.EAGAIN
		}
	}
}
