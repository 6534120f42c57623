// Package socket makes a client's connection cheap to serve, since that is most of
// what a redirect costs. It imports nothing of this module.
package socket

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

func newConn(inner net.Conn, release func()) *conn {
	return &conn{
		Conn: inner, release: release, stream: streamOf(inner), convoy: newConvoy(),
		read: lazyDeadline{arm: inner.SetReadDeadline}, write: lazyDeadline{arm: inner.SetWriteDeadline},
	}
}

type conn struct {
	net.Conn
	release     func() // gives its place back to the listener
	read, write lazyDeadline

	reading, writing sync.Mutex // each guards its direction of stream
	stream           io.ReadWriter
	convoy           convoy // guarded by writing

	asked bool // only the goroutine that serves the connection uses it
}

func (c *conn) SetReadDeadline(t time.Time) error  { return c.read.set(t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.write.set(t) }
func (c *conn) SetDeadline(t time.Time) error      { return errors.Join(c.read.set(t), c.write.set(t)) }

func (c *conn) Close() error {
	c.release()
	return c.Conn.Close()
}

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
