// Package socket keeps clients' connections within a node's limits, and makes each cheap
// to serve, since that is most of what a redirect costs. It imports nothing of this module.
package socket

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// readAheadBytes holds most requests whole. A server that lends its buffers asks an idle connection for one byte,
	// and takes its large buffer only then, so without this each request would cost two system calls.
	readAheadBytes = 2 << 10
	// handshakeBytes is more than an ordinary TLS handshake sends before its first request.
	handshakeBytes = 4 << 10
	// farewellTimeout is how long an evicted connection has to take its refusal.
	farewellTimeout = time.Second
)

var errEvicted = errors.New("the connection was closed to make room for others")

// Conn is a connection from Listener. The server reports each request's progress to it.
type Conn struct {
	net.Conn
	table  *table
	client netip.Addr

	phase atomic.Int32
	since atomic.Int64 // when it last made progress, by table.now
	// table.mu guards these three.
	slot, chargeSlot int // its places in table.open and table.charged, or -1
	charge           int

	read, write      lazyDeadline
	reading, writing sync.Mutex // each guards its direction of stream
	stream           io.ReadWriter
	ahead            *bufio.Reader // guarded by reading
	convoy           convoy        // guarded by writing

	// Only the goroutine that serves the connection uses these.
	received  int // since the last request ended
	isCharged bool
	afterSent []func()
}

func newConn(inner net.Conn, owner *table) *Conn {
	c := &Conn{
		Conn: inner, table: owner, slot: -1, chargeSlot: -1, stream: streamOf(inner), convoy: newConvoy(),
		read: lazyDeadline{arm: inner.SetReadDeadline}, write: lazyDeadline{arm: inner.SetWriteDeadline},
	}
	c.ahead = bufio.NewReaderSize(c.stream, readAheadBytes)
	if tcp, ok := inner.RemoteAddr().(*net.TCPAddr); ok {
		c.client = Subscriber(tcp.AddrPort().Addr())
	}
	c.since.Store(owner.now())
	return c
}

// Of returns the Conn that a connection from Listener is, bare or under TLS.
func Of(connection net.Conn) *Conn {
	if secure, ok := connection.(*tls.Conn); ok {
		connection = secure.NetConn()
	}
	return connection.(*Conn)
}

// Subscriber returns the address that stands for one client. In IPv6 that is a whole /64.
func Subscriber(addr netip.Addr) netip.Addr {
	if addr = addr.Unmap(); addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}

func (c *Conn) SetReadDeadline(t time.Time) error  { return c.read.set(t) }
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.write.set(t) }
func (c *Conn) SetDeadline(t time.Time) error      { return errors.Join(c.read.set(t), c.write.set(t)) }

func (c *Conn) Close() error {
	c.table.remove(c)
	return c.Conn.Close()
}

// CloseWrite is that of a TCP connection.
func (c *Conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return errors.ErrUnsupported
}

func (c *Conn) Read(buffer []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.ahead.Buffered() == 0 && (c.in(receiving) || c.received > handshakeBytes) {
		c.awaitClient(c.table.limit.RequestBytes)
	}
	for !c.in(evicted) {
		n, err := c.ahead.Read(buffer)
		c.received += n
		if err == nil || !c.read.firedEarly(err) && !c.in(evicted) {
			return n, err
		}
	}
	return 0, errEvicted
}

func (c *Conn) Write(data []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.in(evicted) {
		_ = c.write.set(time.Now().Add(farewellTimeout)) // the write reports a closed connection
	}
	c.convoy.join()
	for {
		n, err := c.stream.Write(data[written:])
		if written += n; err == nil || !c.write.firedEarly(err) {
			return written, err
		}
	}
}
