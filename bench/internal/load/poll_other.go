//go:build !linux

package load

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// selectLimit is FD_SETSIZE.
const selectLimit = 1024

// poller says which sockets can be read. It uses select, which every Unix has
// and which, unlike poll, can wait less than a millisecond.
type poller struct {
	watched unix.FdSet
	limit   int
	ready   []int
}

func newPoller() (*poller, error) { return &poller{}, nil }

func (p *poller) close() {}

func (p *poller) add(fd int) error {
	if fd >= selectLimit {
		return errors.New("this system can poll about 1,000 connections at most; lower --connections")
	}
	p.watched.Set(fd)
	p.limit = max(p.limit, fd+1)
	return nil
}

func (p *poller) remove(fd int) { p.watched.Clear(fd) }

// wait returns the readable sockets, which are valid until the next call.
func (p *poller) wait(timeout time.Duration) ([]int, error) {
	readable, limit := p.watched, unix.NsecToTimeval(timeout.Nanoseconds())
	if n, err := unix.Select(p.limit, &readable, nil, nil, &limit); n <= 0 {
		return nil, err
	}
	p.ready = p.ready[:0]
	for fd := range p.limit {
		if readable.IsSet(fd) {
			p.ready = append(p.ready, fd)
		}
	}
	return p.ready, nil
}

func (s socket) read(buf []byte) (int, error)  { return unix.Read(s.fd, buf) }
func (s socket) write(buf []byte) (int, error) { return unix.Write(s.fd, buf) }

func sharpenTimers() {}
