package socket

import "time"

// The phases of a connection. In all but handling the node waits for the client, and may evict it.
const (
	opened int32 = iota // no request has begun
	receiving
	handling
	sending
	idle
	evicted
)

// smallAnswerBytes fits a socket's send buffer, so such an answer waits for nobody.
const smallAnswerBytes = 16 << 10

// RequestBegan is called at a request's first byte.
func (c *Conn) RequestBegan() { c.enter(receiving) }

// RequestRead is called before a request is handled. It returns false if the
// connection has been evicted, and then the request must have no effect.
func (c *Conn) RequestRead() bool {
	kept := c.enter(handling)
	c.discharge()
	return kept
}

// AnswerMade is called with the bytes that stay in memory until the client has taken the answer.
func (c *Conn) AnswerMade(bytes int) {
	c.since.Store(c.table.now())
	if c.enter(sending) && bytes > smallAnswerBytes {
		c.awaitClient(bytes)
	}
}

// AfterAnswer has RequestEnded call release.
func (c *Conn) AfterAnswer(release func()) { c.afterSent = append(c.afterSent, release) }

// RequestEnded is called once the answer is sent, and when the connection ends.
func (c *Conn) RequestEnded() {
	c.enter(idle)
	c.discharge()
	for _, release := range c.afterSent {
		release()
	}
	c.received, c.afterSent = 0, nil
}

// Unused reports whether no request has begun on the connection.
func (c *Conn) Unused() bool { return c.in(opened) }

// Evicted reports whether the connection has lost its place to another.
func (c *Conn) Evicted() bool { return c.in(evicted) }

func (c *Conn) in(phase int32) bool { return c.phase.Load() == phase }

// enter fails only for an evicted connection, since eviction is the one change that another goroutine makes.
func (c *Conn) enter(phase int32) bool {
	current := c.phase.Load()
	return current != evicted && c.phase.CompareAndSwap(current, phase)
}

// awaitClient charges the memory that is held while the node waits for the client.
func (c *Conn) awaitClient(bytes int) {
	c.since.Store(c.table.now())
	if !c.isCharged {
		c.isCharged = true
		c.table.charge(c, bytes)
	}
}

func (c *Conn) discharge() {
	if c.isCharged {
		c.isCharged = false
		c.table.charge(c, 0)
	}
}

// hangUp ends an evicted connection. One that was sending a request stays open for its refusal.
func (c *Conn) hangUp(from int32) {
	// A deadline readies the connection's goroutine at once, so it gives up its buffers before
	// others take more. Shutting the socket down would leave that to the next poll of the network.
	if from == receiving && c.SetReadDeadline(time.Now().Add(-time.Second)) == nil {
		return
	}
	// Close waits for the connection's own goroutine to leave its system call.
	go func() { _ = c.Conn.Close() }() // the client may have gone
}
