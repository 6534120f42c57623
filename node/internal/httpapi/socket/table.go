package socket

import (
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"
)

const (
	// grace is how long a new connection has to speak, and a client to take its answer, before it can lose its place.
	grace = time.Second
	// sampled is how many candidates an eviction compares. A client that floods is sure to be among them.
	sampled = 64
)

// table is a listener's open connections. It sets no limit for one address, since behind a proxy one address is
// everybody. When room runs out, it evicts the connection that has waited longest, of the client that holds most.
// A request that arrives whole and gets a small answer never takes its lock.
type table struct {
	limit   Limit
	started time.Time

	mu           sync.Mutex // guards the fields below
	open         []*Conn
	charged      []*Conn // those that hold memory while the node waits for their clients
	chargedBytes int
	clients      map[netip.Addr]holding
	evictions    uint64
}

type holding struct{ connections, bytes int }

func newTable(limit Limit) *table {
	return &table{limit: limit, started: time.Now(), clients: map[netip.Addr]holding{}}
}

func (t *table) now() int64 { return int64(time.Since(t.started)) }

// add returns false if the table is full of connections that cannot be evicted.
func (t *table) add(c *Conn) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) >= t.limit.Connections && !t.evictOne(t.open, c, func(h holding) int { return h.connections }) {
		return false
	}
	c.slot, t.open = len(t.open), append(t.open, c)
	t.account(c, holding{connections: 1})
	return true
}

func (t *table) remove(c *Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(c)
}

// charge sets the bytes that a connection holds, and evicts others if the sum is then over the limit.
func (t *table) charge(c *Conn, bytes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.slot < 0 {
		return
	}
	t.setCharge(c, bytes)
	for t.chargedBytes > t.limit.WaitingBytes && bytes > 0 {
		if !t.evictOne(t.charged, c, func(h holding) int { return h.bytes }) {
			return
		}
	}
}

// The methods below need mu.

func (t *table) evictOne(among []*Conn, spared *Conn, weight func(holding) int) bool {
	for {
		victim, phase := t.pick(among, spared, weight)
		if victim == nil {
			return false
		}
		if victim.phase.CompareAndSwap(phase, evicted) {
			t.forget(victim)
			t.evictions++
			victim.hangUp(phase)
			return true
		}
	}
}

func (t *table) pick(among []*Conn, spared *Conn, weight func(holding) int) (victim *Conn, victimsPhase int32) {
	now, first := t.now(), rand.IntN(max(1, len(among)))
	var most int
	var longest time.Duration
	for i, candidates := 0, 0; i < len(among) && candidates < sampled; i++ {
		c := among[(first+i)%len(among)]
		phase, waited := c.phase.Load(), time.Duration(now-c.since.Load())
		if c == spared || !c.evictable(phase, waited) {
			continue
		}
		candidates++
		if held := weight(t.clients[c.client]); victim == nil || held > most || held == most && waited > longest {
			victim, victimsPhase, most, longest = c, phase, held, waited
		}
	}
	return victim, victimsPhase
}

func (c *Conn) evictable(phase int32, waited time.Duration) bool {
	switch phase {
	case idle:
		return true
	case receiving: // with no charge it has not had to wait
		return c.charge > 0
	case opened:
		return c.charge > 0 || waited > grace
	case sending: // its request may have had an effect, which the client should learn of
		return waited > grace
	}
	return false
}

func (t *table) forget(c *Conn) {
	if c.slot < 0 {
		return
	}
	t.setCharge(c, 0)
	t.account(c, holding{connections: -1})
	t.open = without(t.open, c, func(c *Conn) *int { return &c.slot })
}

func (t *table) setCharge(c *Conn, bytes int) {
	switch {
	case c.charge == 0 && bytes > 0:
		c.chargeSlot, t.charged = len(t.charged), append(t.charged, c)
	case c.charge > 0 && bytes == 0:
		t.charged = without(t.charged, c, func(c *Conn) *int { return &c.chargeSlot })
	}
	t.account(c, holding{bytes: bytes - c.charge})
	t.chargedBytes += bytes - c.charge
	c.charge = bytes
}

func (t *table) account(c *Conn, change holding) {
	held := t.clients[c.client]
	if held = (holding{held.connections + change.connections, held.bytes + change.bytes}); held == (holding{}) {
		delete(t.clients, c.client)
	} else {
		t.clients[c.client] = held
	}
}

// without removes c from a list by moving the last element to its place.
func without(list []*Conn, c *Conn, place func(*Conn) *int) []*Conn {
	end := len(list) - 1
	last := list[end]
	list[*place(c)], *place(last) = last, *place(c)
	list[end], *place(c) = nil, -1
	return list[:end]
}
