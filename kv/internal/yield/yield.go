// Package yield lets bulk work share a lone processor with requests. Go polls the network
// only when it has nothing to run, or every 10 ms, so one busy goroutine holds them all up.
// Gosched does not poll, and the shortest sleep of an idle process lasts a millisecond.
package yield

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"time"
)

const (
	// shortestTurn is the work of a few redirects.
	shortestTurn = 50 * time.Microsecond
	longestTurn  = 10 * time.Millisecond
	// Bulk work may run for a quarter as long as it has waited, so it keeps a fifth of a saturated
	// processor. With more, both sides' turns grow long at half the peak rate.
	waitPerTurn = 4
)

// Turns alternates between bulk work and what has arrived from the network.
// A nil Turns does nothing.
type Turns struct {
	// A pipe, which the runtime polls along with the sockets.
	readEnd, writeEnd *os.File

	mu       sync.Mutex // held through a wait, so that all bulk work shares one turn
	turnEnds time.Time
}

// New returns nil if there are more processors, since one of them polls.
func New() (*Turns, error) {
	if runtime.GOMAXPROCS(0) > 1 {
		return nil, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &Turns{readEnd: readEnd, writeEnd: writeEnd}, nil
}

// Offer lets requests run if bulk work has had its turn. Call it every few microseconds of work.
func (t *Turns) Offer() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if start := time.Now(); !start.Before(t.turnEnds) {
		t.awaitPoll()
		end := time.Now()
		t.turnEnds = end.Add(min(max(end.Sub(start)/waitPerTurn, shortestTurn), longestTurn))
	}
}

// awaitPoll waits for a byte that it has sent itself. A failure only cuts the wait short.
func (t *Turns) awaitPoll() {
	token, sent := []byte{0}, false
	pipe, _ := t.readEnd.SyscallConn()
	_ = pipe.Read(func(uintptr) (done bool) {
		if sent {
			return true
		}
		_, err := t.writeEnd.Write(token)
		sent = err == nil
		return !sent
	})
	if sent {
		_, _ = t.readEnd.Read(token)
	}
}

// Close frees the pipe. Offer then returns at once.
func (t *Turns) Close() error {
	if t == nil {
		return nil
	}
	return errors.Join(t.readEnd.Close(), t.writeEnd.Close())
}
