// Package flood has many clients send one costly request again and again, to a node that the harness started.
// It imports nothing of the project.
package flood

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// pause follows a refusal or a lost connection. It is shorter than a node's Retry-After asks.
const pause = 250 * time.Millisecond

// Flood is what each of some clients sends. A request that lacks part of its body stalls.
type Flood struct {
	Name    string
	Clients int
	Request []byte
}

// Outcome counts a flood's answers.
type Outcome struct{ Served, Refused, Wrong int64 }

// send floods the address until ctx ends.
func (f Flood) send(ctx context.Context, address string) Outcome {
	var outcome Outcome
	var clients sync.WaitGroup
	for range f.Clients {
		clients.Go(func() {
			for ctx.Err() == nil {
				f.converse(ctx, address, &outcome)
				rest(ctx)
			}
		})
	}
	clients.Wait()
	return outcome
}

// converse uses one connection until it ends.
func (f Flood) converse(ctx context.Context, address string, outcome *Outcome) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	answers := bufio.NewReaderSize(conn, 512)
	for {
		if _, err := conn.Write(f.Request); err != nil {
			return
		}
		answer, err := http.ReadResponse(answers, nil)
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, answer.Body) // the next write or read reports a lost connection
		_ = answer.Body.Close()
		switch answer.StatusCode {
		case http.StatusOK:
			atomic.AddInt64(&outcome.Served, 1)
		case http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusRequestTimeout:
			atomic.AddInt64(&outcome.Refused, 1)
			rest(ctx)
		default:
			atomic.AddInt64(&outcome.Wrong, 1)
		}
		if answer.Close {
			return
		}
	}
}

func rest(ctx context.Context) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
