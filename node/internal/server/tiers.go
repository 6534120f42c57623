package server

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/valyala/fasthttp"
)

// bufferedConnections is more than the balancers in front of a node usually keep open.
const bufferedConnections = 512

// tiers serves one listener with two servers, since fasthttp chooses for a whole server whether an idle
// connection keeps its 70 KiB of buffers. The first connections keep them, and their requests allocate
// nothing. The rest borrow buffers for each request, so that thousands of idle ones cost little.
type tiers struct {
	buffered, lean *fasthttp.Server
	places         chan struct{} // holds one for each connection of buffered
}

func newTiers(newServer func() *fasthttp.Server) *tiers {
	t := &tiers{buffered: newServer(), lean: newServer(), places: make(chan struct{}, bufferedConnections)}
	t.lean.ReduceMemoryUsage = true
	follow := t.buffered.ConnState
	t.buffered.ConnState = func(conn net.Conn, state fasthttp.ConnState) {
		if follow(conn, state); state == fasthttp.StateClosed {
			<-t.places
		}
	}
	return t
}

// serve returns when the listener has been closed.
func (t *tiers) serve(listener net.Listener) error {
	buffered, lean := newHandOff(listener), newHandOff(listener)
	ended := make(chan error, 2)
	go func() { ended <- t.buffered.Serve(buffered) }()
	go func() { ended <- t.lean.Serve(lean) }()
	for {
		conn, err := listener.Accept()
		if err != nil { // a socket.Listener fails only once it is closed
			return errors.Join(buffered.Close(), lean.Close(), <-ended, <-ended)
		}
		select {
		case t.places <- struct{}{}:
			buffered.give(conn)
		default:
			lean.give(conn)
		}
	}
}

// shutdown waits for the requests in flight. Close the listener first.
func (t *tiers) shutdown(ctx context.Context) error {
	ended := make(chan error, 1)
	go func() { ended <- t.lean.ShutdownWithContext(ctx) }()
	return errors.Join(t.buffered.ShutdownWithContext(ctx), <-ended)
}

// handOff is a listener that accepts what it is given.
type handOff struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	close  sync.Once
}

func newHandOff(source net.Listener) *handOff {
	return &handOff{addr: source.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *handOff) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.closed:
		_ = conn.Close() // nothing was sent on it
	}
}

func (h *handOff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handOff) Close() error {
	h.close.Do(func() { close(h.closed) })
	return nil
}

func (h *handOff) Addr() net.Addr { return h.addr }
