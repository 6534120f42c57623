package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// redialPause is how long calls wait for the next dial after a failed one.
const redialPause = 20 * time.Millisecond

// Directory tells where the nodes that look alive are.
type Directory interface {
	Peer(ring.ID) (ring.Peer, bool)
	Peers() []ring.Peer
}

// Client is a Network over TLS.
type Client struct {
	Directory
	tls     *tls.Config
	ctx     context.Context
	stop    context.CancelFunc
	stopped sync.WaitGroup

	mu    sync.RWMutex // guards links, and orders new ones against Close
	links map[route]*link
}

// route has the boot in it, so that a restarted peer is not called over the dead connection to its former self.
type route struct {
	to   ring.ID
	boot uint64
	addr netip.AddrPort
	bulk bool
}

type call struct {
	request *wire.Request
	done    func(*wire.Reply, error)
}

// link is one connection, from its dial to its failure.
type link struct {
	route  route
	queued *outbox[call]

	mu      sync.Mutex // guards the fields below
	waiting map[uint64]func(*wire.Reply, error)
	heard   bool // a reply came, or none was owed, since the last check
}

// NewClient returns a client that dials on first use.
func NewClient(directory Directory, config *tls.Config) *Client {
	ctx, stop := context.WithCancel(context.Background())
	return &Client{Directory: directory, tls: config, ctx: ctx, stop: stop, links: map[route]*link{}}
}

// Send implements Network.
func (c *Client) Send(to ring.ID, request *wire.Request, done func(*wire.Reply, error)) {
	err := errUnknown
	if peer, alive := c.Peer(to); alive {
		err = c.enqueue(route{to, peer.Boot, peer.Addr, request.Bulk()}, call{request, done})
	}
	if err != nil && done != nil {
		done(nil, err)
	}
}

func (c *Client) enqueue(route route, call call) error {
	c.mu.RLock()
	l := c.links[route]
	c.mu.RUnlock()
	if l == nil {
		if l = c.open(route); l == nil {
			return errStopped
		}
	}
	if !l.queued.put(call) {
		return errBacklog
	}
	return nil
}

func (c *Client) open(route route) *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[route] != nil || c.ctx.Err() != nil {
		return c.links[route]
	}
	l := &link{route: route, queued: newOutbox[call](), waiting: map[uint64]func(*wire.Reply, error){}}
	c.links[route] = l
	c.stopped.Go(func() {
		err := c.run(l)
		c.mu.Lock()
		delete(c.links, route)
		c.mu.Unlock()
		l.fail(err)
	})
	return l
}

// run serves a link until it fails.
func (c *Client) run(l *link) error {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: handshakeTimeout}, Config: c.tls}
	conn, err := dialer.DialContext(c.ctx, "tcp", l.route.addr.String())
	if err != nil {
		time.Sleep(redialPause) // calls that come meanwhile share this failure, instead of each dialling
		return err
	}
	ctx, fail := context.WithCancelCause(c.ctx)
	context.AfterFunc(ctx, func() { conn.(*tls.Conn).NetConn().Close() })
	frames := newFramer(conn)
	var receiver sync.WaitGroup
	receiver.Go(func() { fail(l.receive(frames)) })
	fail(c.transmit(ctx, l, frames))
	receiver.Wait()
	return context.Cause(ctx)
}

func (c *Client) transmit(ctx context.Context, l *link, frames framer) error {
	check := time.NewTicker(stallTimeout / 2)
	defer check.Stop()
	for next := uint64(0); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-check.C:
			if peer, alive := c.Peer(l.route.to); !alive || peer.Boot != l.route.boot || l.stalled() {
				return errUnknown
			}
		case <-l.queued.ready:
			calls := l.queued.take()
			if err := l.expect(next, calls); err != nil {
				return err
			}
			next += uint64(len(calls))
			if err := l.write(frames, calls); err != nil {
				return err
			}
		}
	}
}

func (l *link) expect(first uint64, calls []call) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = l.heard || len(l.waiting) == 0
	for i, call := range calls {
		if call.done != nil {
			l.waiting[first+uint64(i)] = call.done
		}
	}
	if len(l.waiting) > maxInFlight {
		return errBacklog
	}
	return nil
}

func (l *link) write(frames framer, calls []call) error {
	for len(calls) > 0 {
		count := frameLength(calls, func(call call) int { return call.request.SizeVT() })
		frame := &wire.Requests{To: uint64(l.route.to), Requests: make([]*wire.Request, count)}
		for i, call := range calls[:count] {
			frame.Requests[i] = call.request
		}
		if err := frames.write(frame); err != nil {
			return err
		}
		calls = calls[count:]
	}
	return nil
}

func (l *link) receive(frames framer) error {
	for {
		var frame wire.Replies
		if err := frames.read(&frame); err != nil {
			return err
		}
		if len(frame.Numbers) != len(frame.Replies) {
			return errors.New("malformed replies")
		}
		for i, number := range frame.Numbers {
			l.mu.Lock()
			done := l.waiting[number]
			delete(l.waiting, number)
			l.heard = true
			l.mu.Unlock()
			if done != nil {
				done(frame.Replies[i], nil)
			}
		}
	}
}

func (l *link) stalled() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	stalled := !l.heard && len(l.waiting) > 0
	l.heard = false
	return stalled
}

// fail ends every call. The link's goroutines have stopped.
func (l *link) fail(err error) {
	for _, done := range l.waiting {
		done(nil, err)
	}
	for _, call := range l.queued.close() {
		if call.done != nil {
			call.done(nil, err)
		}
	}
}

// Close fails the calls in flight.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.stopped.Wait()
}
