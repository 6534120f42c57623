package load

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// poller says which sockets can be read.
type poller struct {
	epoll  int
	events [256]unix.EpollEvent
	ready  []int
}

func newPoller() (*poller, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &poller{epoll: epoll}, err
}

func (p *poller) close() { unix.Close(p.epoll) }

func (p *poller) add(fd int) error {
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

func (p *poller) remove(fd int) {
	_ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, fd, nil) // fails only if it was never added
}

// wait returns the readable sockets, which are valid until the next call.
func (p *poller) wait(timeout time.Duration) ([]int, error) {
	if timeout < time.Millisecond {
		// epoll_wait counts in milliseconds, so sleep on the epoll descriptor itself.
		limit := unix.NsecToTimespec(timeout.Nanoseconds())
		if n, err := unix.Ppoll([]unix.PollFd{{Fd: int32(p.epoll), Events: unix.POLLIN}}, &limit, nil); n <= 0 {
			return nil, err
		}
	}
	n, err := unix.EpollWait(p.epoll, p.events[:], int(timeout.Milliseconds()))
	p.ready = p.ready[:0]
	for _, event := range p.events[:max(n, 0)] {
		p.ready = append(p.ready, int(event.Fd))
	}
	return p.ready, err
}

func (s socket) read(buf []byte) (int, error)  { return s.transfer(unix.SYS_RECVFROM, buf) }
func (s socket) write(buf []byte) (int, error) { return s.transfer(unix.SYS_SENDTO, buf) }

// transfer cannot block, so it skips Go's scheduler; and these two calls skip
// the file layer that read and write go through.
func (s socket) transfer(call uintptr, buf []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// sharpenTimers stops Linux from waking this thread up to 50 µs late, which is
// as long as a redirect takes.
func sharpenTimers() {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0) // without it, all servers look equally slower
}
