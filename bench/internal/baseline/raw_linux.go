package baseline

import (
	"io"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// raw makes system calls that bypass Go's scheduler. fasthttp never reads and writes a connection at once.
type raw struct {
	conn syscall.RawConn
	try  func(fd uintptr) (done bool) // bound once, so that a call allocates nothing

	call, moved uintptr
	buffer      []byte
	errno       syscall.Errno
}

func rawStream(conn *net.TCPConn) io.ReadWriter {
	r := &raw{}
	r.conn, _ = conn.SyscallConn() // it fails only on a nil connection
	r.try = func(fd uintptr) bool {
		r.moved, _, r.errno = unix.RawSyscall6(r.call, fd, uintptr(unsafe.Pointer(&r.buffer[0])), uintptr(len(r.buffer)), unix.MSG_NOSIGNAL, 0, 0)
		return r.errno != unix.EAGAIN
	}
	return r
}

func (r *raw) Read(buffer []byte) (int, error) {
	r.call, r.buffer = unix.SYS_RECVFROM, buffer
	return r.result(r.conn.Read(r.try))
}

func (r *raw) Write(data []byte) (written int, err error) {
	for n := 0; written < len(data) && err == nil; written += n {
		r.call, r.buffer = unix.SYS_SENDTO, data[written:]
		n, err = r.result(r.conn.Write(r.try))
	}
	return written, err
}

func (r *raw) result(err error) (int, error) {
	switch {
	case err != nil:
		return 0, err
	case r.errno != 0:
		return 0, r.errno
	case r.moved == 0:
		return 0, io.EOF
	}
	return int(r.moved), nil
}
