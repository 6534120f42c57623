// Package peer carries calls between nodes: batched, over two long-lived mutual
// TLS connections to each peer, one for small calls and one for bulk. It does not
// look inside them.
package peer

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	handshakeTimeout = 2 * time.Second
	// A connection that owes replies, or cannot be written to, for this long is given up.
	stallTimeout = 10 * time.Second
	maxInFlight  = 1 << 15 // calls per connection
	usualBatch   = 16
	frameBytes   = 1 << 20 // a frame ends with the message that passes this
	maxFrame     = 16 << 20
	bufferBytes  = 32 << 10
)

var (
	errBacklog = errors.New("too many calls wait for this peer")
	errStopped = errors.New("the node is stopping")
	errUnknown = errors.New("the peer looks down")
)

// Handler serves a call. It must not block, and calls reply once, now or later,
// unless the request is one-way. Neither side may change the request or the reply.
type Handler func(request *wire.Request, reply func(*wire.Reply))

// Network is how a node reaches the others.
type Network interface {
	// Send does not block. done must not block either, and is called at most once,
	// maybe late or never; it is nil for a one-way request.
	Send(to ring.ID, request *wire.Request, done func(*wire.Reply, error))
	// Peer returns a node that looks alive.
	Peer(ring.ID) (ring.Peer, bool)
	// Peers returns all that look alive, by id.
	Peers() []ring.Peer
}

// outbox is a queue that its one reader takes whole, which is what batches calls.
type outbox[T any] struct {
	ready chan struct{}

	mu     sync.Mutex // guards the fields below
	items  []T
	closed bool
}

func newOutbox[T any]() *outbox[T] { return &outbox[T]{ready: make(chan struct{}, 1)} }

func (o *outbox[T]) put(item T) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || len(o.items) >= maxInFlight {
		return false
	}
	if o.items = append(o.items, item); len(o.items) == 1 {
		select {
		case o.ready <- struct{}{}:
		default:
		}
	}
	return true
}

// take follows ready. It first lets the goroutines that are about to send do
// so: a write costs far more than a message.
func (o *outbox[T]) take() []T {
	runtime.Gosched()
	o.mu.Lock()
	defer o.mu.Unlock()
	items := o.items
	o.items = make([]T, 0, min(len(items), usualBatch))
	return items
}

func (o *outbox[T]) close() []T {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	return o.take()
}

// framer reads and writes length-prefixed messages. One goroutine may read while another writes.
type framer struct {
	conn   net.Conn
	reader *bufio.Reader
	// Room for a frame of the usual size.
	incoming, outgoing []byte
}

func newFramer(conn net.Conn) framer {
	return framer{conn, bufio.NewReaderSize(conn, bufferBytes), make([]byte, 0, bufferBytes), make([]byte, 0, bufferBytes)}
}

// frame is wire.Requests or wire.Replies.
type frame interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

func (f framer) read(into frame) error {
	size, err := binary.ReadUvarint(f.reader)
	if err != nil {
		return err
	}
	if size > maxFrame {
		return fmt.Errorf("a frame of %d bytes is over the limit of %d", size, maxFrame)
	}
	encoded := slices.Grow(f.incoming, int(size))[:size]
	if _, err := io.ReadFull(f.reader, encoded); err != nil {
		return err
	}
	return into.UnmarshalVT(encoded)
}

func (f framer) write(message frame) error {
	size := message.SizeVT()
	head := binary.AppendUvarint(f.outgoing, uint64(size))
	encoded := slices.Grow(head, size)[:len(head)+size]
	if _, err := message.MarshalToSizedBufferVT(encoded[len(head):]); err != nil {
		return err
	}
	if err := f.conn.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return err
	}
	_, err := f.conn.Write(encoded)
	return err
}

// frameLength returns how many of the items go in the next frame.
func frameLength[T any](items []T, size func(T) int) int {
	total := 0
	for i, item := range items {
		if total += size(item); total > frameBytes {
			return i + 1
		}
	}
	return len(items)
}
