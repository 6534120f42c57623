package socket

import (
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	acceptPause     = 10 * time.Millisecond
	warningInterval = 10 * time.Second
)

// Limit bounds a listener's open connections.
type Limit struct {
	Connections int
	// WaitingBytes bounds the memory of unfinished requests and of answers that their clients have not taken.
	WaitingBytes int
	// RequestBytes is what each unfinished request counts as.
	RequestBytes int
	// Refusal, unless nil, returns what a connection with no place is sent before it is closed. It must fit a socket's buffer.
	Refusal func() []byte
}

// Listener accepts connections within a Limit. It waits out a lack of file
// handles or memory, on which fasthttp would stop serving for good.
type Listener struct {
	net.Listener
	table   *table
	refused atomic.Uint64
	logger  *slog.Logger
	warn    rate.Sometimes
}

// Usage is a listener's present load, and its counts since the start.
type Usage struct {
	Connections, WaitingBytes int
	Evicted, Refused          uint64
}

// NewListener returns a listener whose connections are of type *Conn.
func NewListener(inner net.Listener, limit Limit, logger *slog.Logger) *Listener {
	return &Listener{Listener: inner, table: newTable(limit), logger: logger, warn: rate.Sometimes{Interval: warningInterval}}
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		switch inner, err := l.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			l.warn.Do(func() { l.logger.Warn("cannot accept connections, and keeps trying", "error", err) })
			time.Sleep(acceptPause)
		default:
			if c := newConn(inner, l.table); l.table.add(c) {
				return c, nil
			}
			l.refuse(inner)
		}
	}
}

func (l *Listener) refuse(inner net.Conn) {
	limit := l.table.limit
	l.refused.Add(1)
	l.warn.Do(func() {
		l.logger.Warn("refusing connections past the limit; see --max-connections", "limit", limit.Connections)
	})
	if limit.Refusal != nil {
		_, _ = inner.Write(limit.Refusal()) // the client may have gone
	}
	_ = inner.Close()
}

// Usage is for metrics.
func (l *Listener) Usage() Usage {
	l.table.mu.Lock()
	defer l.table.mu.Unlock()
	return Usage{len(l.table.open), l.table.chargedBytes, l.table.evictions, l.refused.Load()}
}
