// Package peer carries calls between nodes: batched, over two long-lived mutual
// TLS connections to each peer, one for small calls and one for bulk. It does not
// look inside them.
package peer

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
	"runtime"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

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
	room   []byte // for a frame of the usual size
}

func newFramer(conn net.Conn) framer {
	return framer{conn, bufio.NewReaderSize(conn, bufferBytes), make([]byte, 0, bufferBytes)}
}

func (f framer) read(message proto.Message) error {
	return protodelim.UnmarshalOptions{MaxSize: maxFrame}.UnmarshalFrom(f.reader, message)
}

func (f framer) write(message proto.Message) error {
	if err := f.conn.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return err
	}
	frame, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(binary.AppendUvarint(f.room, uint64(proto.Size(message))), message)
	if err == nil {
		_, err = f.conn.Write(frame)
	}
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
