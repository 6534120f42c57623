// Package deadline makes a connection's deadlines cheap to move. fasthttp moves
// them three times in each request, and each move changes a timer of the runtime.
// Here a timer is put off only once it has fired. It imports nothing of this module.
package deadline

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// Listener returns a listener whose connections time out just as inner's do.
func Listener(inner net.Listener) net.Listener { return listener{inner} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: inner, read: lazy{arm: inner.SetReadDeadline}, write: lazy{arm: inner.SetWriteDeadline}}, nil
}

type conn struct {
	net.Conn
	read, write lazy
}

func (c *conn) SetReadDeadline(t time.Time) error  { return c.read.set(t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.write.set(t) }
func (c *conn) SetDeadline(t time.Time) error      { return errors.Join(c.read.set(t), c.write.set(t)) }

// CloseWrite is that of a TCP connection.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}

func (c *conn) Read(buffer []byte) (int, error) {
	for {
		n, err := c.Conn.Read(buffer)
		if err == nil || !c.read.firedEarly(err) {
			return n, err
		}
	}
}

func (c *conn) Write(data []byte) (written int, err error) {
	for {
		n, err := c.Conn.Write(data[written:])
		if written += n; err == nil || !c.write.firedEarly(err) {
			return written, err
		}
	}
}

// lazy is a deadline whose timer is never later than is wanted, but may be earlier. Zero is never.
type lazy struct {
	arm func(time.Time) error

	mu            sync.Mutex // guards the fields below
	wanted, armed time.Time
}

func (l *lazy) set(t time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted = t; t.IsZero() || !l.armed.IsZero() && !t.Before(l.armed) {
		return nil
	}
	l.armed = t
	return l.arm(t)
}

// firedEarly reports whether err is from a timer that was earlier than wanted, and then moves that timer.
func (l *lazy) firedEarly(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.armed.Equal(l.wanted) {
		return false
	}
	l.armed = l.wanted
	return l.arm(l.wanted) == nil
}
