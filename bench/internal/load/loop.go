package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// upkeepEvery is how often a loop looks for time-outs, new sockets and cancellation.
	upkeepEvery = 10 * time.Millisecond
	// maxAnswerBytes bounds what a connection buffers.
	maxAnswerBytes = 1 << 20
)

// loop drives a share of the connections from one thread. Its times are
// offsets from start.
type loop struct {
	plan   Plan
	poller *poller
	dialer *dialer
	conns  map[int]*conn // by socket
	idle   chan *conn    // a queue, so that paced load reaches every server evenly
	result *Result

	start         time.Time
	gap, phase    float64 // request n is due at phase + n×gap nanoseconds; gap is 0 in a closed loop
	sent, quota   int
	inFlight      int
	requestBuffer []byte
}

// conn is a connection with at most one request in flight.
type conn struct {
	socket
	dialogue    dialogue
	unread      []byte
	waiting     bool
	due, sentAt time.Duration
}

// newLoop connects the share of loop index, of count loops.
func newLoop(plan Plan, index, count int) (*loop, error) {
	poller, err := newPoller()
	if err != nil {
		return nil, err
	}
	l := &loop{
		plan: plan, poller: poller, dialer: newDialer(plan.Servers, plan.TLS), result: NewResult(),
		conns: map[int]*conn{}, idle: make(chan *conn, plan.Connections), quota: math.MaxInt,
	}
	if plan.Rate > 0 {
		l.gap = float64(time.Second) / plan.Rate * float64(count)
		l.phase = float64(time.Second) / plan.Rate * float64(index)
		l.quota = int(math.Ceil((float64(plan.Duration) - l.phase) / l.gap))
	}
	if plan.Requests > 0 {
		l.quota = min(l.quota, (plan.Requests+count-1-index)/count)
	}
	for i := plan.Connections * index / count; i < plan.Connections*(index+1)/count; i++ {
		socket, err := l.dialer.dial(i % len(plan.Servers))
		if err == nil {
			err = l.adopt(socket)
		}
		if err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

func (l *loop) close() {
	l.dialer.close()
	l.poller.close()
	for _, c := range l.conns {
		c.close()
	}
}

func (l *loop) run(ctx context.Context, start time.Time) error {
	l.start = start
	sharpenTimers()
	var nextUpkeep time.Duration
	for {
		now := l.now()
		if now >= nextUpkeep {
			nextUpkeep = now + upkeepEvery
			if err := errors.Join(ctx.Err(), l.upkeep(now)); err != nil {
				return err
			}
		}
		wait := l.sendDue(now)
		if l.inFlight == 0 && !l.hasMore(now) {
			l.failUnsent()
			return nil
		}
		ready, err := l.poller.wait(wait)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("poll: %w", err)
		}
		for _, fd := range ready {
			l.receive(l.conns[fd])
			l.sendDue(l.now())
		}
	}
}

func (l *loop) now() time.Duration { return time.Since(l.start) }

func (l *loop) dueAt(request int) time.Duration {
	return time.Duration(l.phase + float64(request)*l.gap)
}

// hasMore reports whether a request is still to be sent. Paced requests that
// found no free connection in time get one more Timeout.
func (l *loop) hasMore(now time.Duration) bool {
	if l.gap > 0 {
		now -= l.plan.Timeout
	}
	return l.sent < l.quota && now < l.plan.Duration
}

// sendDue sends what is due on free connections, and returns how long the loop may sleep.
func (l *loop) sendDue(now time.Duration) time.Duration {
	for len(l.idle) > 0 && l.hasMore(now) {
		due := now
		if l.gap > 0 {
			due = l.dueAt(l.sent)
		}
		if due > now {
			return min(due-now, upkeepEvery)
		}
		l.send(<-l.idle, due, now)
	}
	return upkeepEvery
}

func (l *loop) send(c *conn, due, now time.Duration) {
	l.sent++
	l.inFlight++
	c.waiting, c.due, c.sentAt = true, due, now
	l.requestBuffer = c.dialogue.request(l.requestBuffer[:0])
	// A request is far smaller than an empty socket buffer, so a short write is a fault.
	if n, _ := c.write(l.requestBuffer); n != len(l.requestBuffer) {
		l.replace(c, Disconnected)
	}
}

func (l *loop) receive(c *conn) {
	if c == nil { // replaced since the poll
		return
	}
	c.unread = slices.Grow(c.unread, 2048)
	n, err := c.read(c.unread[len(c.unread):cap(c.unread)])
	if errors.Is(err, unix.EAGAIN) {
		return
	}
	if n <= 0 {
		l.replace(c, Disconnected)
		return
	}
	c.unread = c.unread[:len(c.unread)+n]
	verdict := c.dialogue.read(c.unread)
	c.unread = c.unread[:copy(c.unread, c.unread[verdict.consumed:])]
	switch {
	case len(c.unread) > maxAnswerBytes, verdict.done && !c.waiting:
		l.replace(c, Malformed)
	case verdict.last:
		l.replace(c, verdict.failure)
	case verdict.done:
		l.finish(c, verdict.failure)
		l.idle <- c
	}
}

// finish records the outcome of c's request; an empty failure is a right answer.
func (l *loop) finish(c *conn, failure Failure) {
	c.waiting = false
	l.inFlight--
	if failure != "" {
		l.fail(c.due, failure)
		return
	}
	latency := l.now() - c.due
	l.result.Answered++
	l.result.Latency.record(latency)
	if l.plan.Interval > 0 {
		l.result.step(int(c.due / l.plan.Interval)).Latency.record(latency)
	}
}

func (l *loop) fail(due time.Duration, failure Failure) {
	l.result.Failures[failure]++
	if l.plan.Interval > 0 {
		l.result.step(int(due/l.plan.Interval)).Failed++
	}
}

func (l *loop) failUnsent() {
	for ; l.gap > 0 && l.sent < l.quota; l.sent++ {
		l.fail(l.dueAt(l.sent), NeverSent)
	}
}

func (l *loop) adopt(s socket) error {
	c := &conn{socket: s, dialogue: l.plan.Workload.begin(l.plan.Servers[s.server])}
	l.conns[s.fd] = c
	l.idle <- c
	return l.poller.add(s.fd)
}

// replace ends c, and its request with the given outcome, and dials another.
func (l *loop) replace(c *conn, failure Failure) {
	if c.waiting {
		l.finish(c, failure)
	}
	for range len(l.idle) {
		if other := <-l.idle; other != c {
			l.idle <- other
		}
	}
	delete(l.conns, c.fd)
	l.poller.remove(c.fd)
	c.close()
	l.dialer.redial(c.server)
}

func (l *loop) upkeep(now time.Duration) error {
	for _, c := range l.conns {
		if c.waiting && now-c.sentAt > l.plan.Timeout {
			l.replace(c, TimedOut)
		}
	}
	for {
		select {
		case socket := <-l.dialer.redialled:
			if err := l.adopt(socket); err != nil {
				return err
			}
		default:
			return nil
		}
	}
}
