package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// maxHandshakes bounds what strangers on the port can hold.
const maxHandshakes = 256

// Server answers peers' calls.
type Server struct {
	Self    ring.ID
	TLS     *tls.Config
	Handler Handler
	Logger  *slog.Logger
	// Connected counts the open connections that have passed the handshake. It may be nil.
	Connected *atomic.Int32
}

type numbered struct {
	number uint64
	reply  *wire.Reply
}

// Serve returns once ctx has ended, and the listener and its connections are closed.
func (s Server) Serve(ctx context.Context, listener net.Listener) {
	var connections sync.WaitGroup
	defer connections.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	handshakes := make(chan struct{}, maxHandshakes)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.Logger.Warn("cannot accept a peer's connection", "error", err)
			time.Sleep(redialPause)
			continue
		}
		handshakes <- struct{}{}
		connections.Go(func() {
			err := s.serve(ctx, conn, func() { <-handshakes })
			s.Logger.Debug("peer connection ended", "from", conn.RemoteAddr(), "error", err)
		})
	}
}

func (s Server) serve(ctx context.Context, raw net.Conn, shaken func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	context.AfterFunc(ctx, func() { raw.Close() })
	conn := tls.Server(raw, s.TLS)
	brief, cancel := context.WithTimeout(ctx, handshakeTimeout)
	err := conn.HandshakeContext(brief)
	cancel()
	shaken()
	if err != nil {
		return err
	}
	if s.Connected != nil {
		s.Connected.Add(1)
		defer s.Connected.Add(-1)
	}
	frames, replies := newFramer(conn), newOutbox[numbered]()
	defer replies.close()
	var sender sync.WaitGroup
	sender.Go(func() { fail(sendReplies(ctx, frames, replies)) })
	fail(s.receive(frames, func(reply numbered) {
		if !replies.put(reply) {
			fail(errBacklog)
		}
	}))
	sender.Wait()
	return context.Cause(ctx)
}

func (s Server) receive(frames framer, send func(numbered)) error {
	for next := uint64(0); ; {
		var frame wire.Requests
		if err := frames.read(&frame); err != nil {
			return err
		}
		// A wiped node keeps its address, and must never answer as its old self.
		if ring.ID(frame.To) != s.Self {
			return fmt.Errorf("calls meant for node %s", ring.ID(frame.To))
		}
		for _, request := range frame.Requests {
			number := next
			next++
			s.Handler(request, func(reply *wire.Reply) { send(numbered{number, reply}) })
		}
	}
}

func sendReplies(ctx context.Context, frames framer, replies *outbox[numbered]) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-replies.ready:
		}
		for batch := replies.take(); len(batch) > 0; {
			count := frameLength(batch, func(item numbered) int { return item.reply.SizeVT() })
			frame := &wire.Replies{Numbers: make([]uint64, count), Replies: make([]*wire.Reply, count)}
			for i, item := range batch[:count] {
				frame.Numbers[i], frame.Replies[i] = item.number, item.reply
			}
			if err := frames.write(frame); err != nil {
				return err
			}
			batch = batch[count:]
		}
	}
}
