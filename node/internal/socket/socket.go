// Package socket makes a client's connection cheap to serve, since that is most of
// what a redirect costs. It imports nothing of this module.
package socket

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	acceptPause     = 10 * time.Millisecond
	warningInterval = 10 * time.Second
)

// Listener returns a listener whose connections behave as inner's do. It waits out
// a lack of file handles or memory, on which fasthttp would stop serving for good.
func Listener(inner net.Listener, logger *slog.Logger) net.Listener {
	return listener{inner, logger, &rate.Sometimes{Interval: warningInterval}}
}

type listener struct {
	net.Listener
	logger *slog.Logger
	warn   *rate.Sometimes
}

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	for ; err != nil && !errors.Is(err, net.ErrClosed); inner, err = l.Listener.Accept() {
		l.warn.Do(func() { l.logger.Warn("cannot accept connections, and keeps trying", "error", err) })
		time.Sleep(acceptPause)
	}
	if err != nil {
		return nil, err
	}
	return &conn{
		Conn: inner, stream: streamOf(inner), convoy: newConvoy(),
		read: lazyDeadline{arm: inner.SetReadDeadline}, write: lazyDeadline{arm: inner.SetWriteDeadline},
	}, nil
}

type conn struct {
	net.Conn
	read, write lazyDeadline

	reading, writing sync.Mutex // each guards its direction of stream
	stream           io.ReadWriter
	convoy           convoy // guarded by writing

	asked bool // only the goroutine that serves the connection uses it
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
	c.reading.Lock()
	defer c.reading.Unlock()
	for {
		n, err := c.stream.Read(buffer)
		if err == nil || !c.read.firedEarly(err) {
			return n, err
		}
	}
}

func (c *conn) Write(data []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.convoy.join()
	for {
		n, err := c.stream.Write(data[written:])
		if written += n; err == nil || !c.write.firedEarly(err) {
			return written, err
		}
	}
}

// MarkAsked notes that a request has begun on a connection from Listener, bare or under TLS.
func MarkAsked(connection net.Conn) { unwrap(connection).asked = true }

// Asked reports whether MarkAsked has been called.
func Asked(connection net.Conn) bool { return unwrap(connection).asked }

func unwrap(connection net.Conn) *conn {
	if secure, ok := connection.(*tls.Conn); ok {
		connection = secure.NetConn()
	}
	return connection.(*conn)
}
