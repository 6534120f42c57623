// Package yield lets bulk work share a lone processor with requests. Go polls the network
// only when it has nothing to run, or every 10 ms, so one busy goroutine holds them all up.
// Gosched does not poll, and the shortest sleep of an idle process lasts a millisecond.
package yield

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// shortestTurn is the work of a few redirects.
	shortestTurn = 50 * time.Microsecond
	longestTurn  = 10 * time.Millisecond
	// A worker may run for a quarter as long as it has waited, so it keeps a fifth of a saturated
	// processor. With more, both sides' turns grow long at half the peak rate.
	waitPerTurn = 4
	// callPatience is small beside the timeout of a call, even for a request that makes a dozen in a row.
	callPatience = 60 * time.Millisecond
)

// Poller is a pipe, which the runtime polls along with the sockets.
// A nil Poller gives nil workers, and those never wait.
type Poller struct {
	readEnd, writeEnd *os.File
	waits             singleflight.Group
}

// NewPoller returns nil if there are more processors, since one of them polls.
func NewPoller() (*Poller, error) {
	if runtime.GOMAXPROCS(0) > 1 {
		return nil, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &Poller{readEnd: readEnd, writeEnd: writeEnd}, nil
}

// Background returns a worker that nobody waits for. The store's writer must not be one.
func (p *Poller) Background() *Worker {
	if p == nil {
		return nil
	}
	return &Worker{poller: p, turnEnds: time.Now().Add(shortestTurn)}
}

// Call returns a worker whose caller has a timeout. It soon stops giving way.
func (p *Poller) Call() *Worker {
	worker := p.Background()
	if worker != nil {
		worker.patienceEnds = time.Now().Add(callPatience)
	}
	return worker
}

// await waits for a byte that it has sent itself. A failure only cuts the wait short.
func (p *Poller) await() {
	token, sent := []byte{0}, false
	pipe, _ := p.readEnd.SyscallConn()
	_ = pipe.Read(func(uintptr) (done bool) {
		if sent {
			return true
		}
		_, err := p.writeEnd.Write(token)
		sent = err == nil
		return !sent
	})
	if sent {
		_, _ = p.readEnd.Read(token)
	}
}

// Close frees the pipe. Workers then wait no more.
func (p *Poller) Close() error {
	if p == nil {
		return nil
	}
	return errors.Join(p.readEnd.Close(), p.writeEnd.Close())
}

// Worker holds the turns of one piece of bulk work. One goroutine uses it at a time.
type Worker struct {
	poller                 *Poller
	turnEnds, patienceEnds time.Time
}

// Offer is Pass if the turn is over. Call it every few microseconds of work.
func (w *Worker) Offer() {
	if w != nil && !time.Now().Before(w.turnEnds) {
		w.Pass()
	}
}

// Pass waits for one poll of the network, which comes once all that is ready has run.
func (w *Worker) Pass() {
	start := time.Now()
	if w == nil || !w.patienceEnds.IsZero() && start.After(w.patienceEnds) {
		return
	}
	_, _, _ = w.poller.waits.Do("", func() (any, error) { w.poller.await(); return nil, nil })
	end := time.Now()
	w.turnEnds = end.Add(min(max(end.Sub(start)/waitPerTurn, shortestTurn), longestTurn))
}
