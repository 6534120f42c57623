package socket

import (
	"errors"
	"log/slog"
	"net"
	"sync"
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
	// Refusal, unless nil, returns what each one more is sent before it is closed. It must fit a socket's buffer.
	Refusal func() []byte
}

// Listener returns a listener whose connections behave as inner's do. It waits out
// a lack of file handles or memory, on which fasthttp would stop serving for good.
func Listener(inner net.Listener, limit Limit, logger *slog.Logger) net.Listener {
	return &listener{Listener: inner, limit: limit, logger: logger, warn: rate.Sometimes{Interval: warningInterval}}
}

type listener struct {
	net.Listener
	limit  Limit
	open   atomic.Int64
	logger *slog.Logger
	warn   rate.Sometimes
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		switch inner, err := l.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			l.warn.Do(func() { l.logger.Warn("cannot accept connections, and keeps trying", "error", err) })
			time.Sleep(acceptPause)
		case l.open.Load() >= int64(l.limit.Connections):
			l.warn.Do(func() {
				l.logger.Warn("refusing connections past the limit; see --max-connections", "limit", l.limit.Connections)
			})
			if l.limit.Refusal != nil {
				_, _ = inner.Write(l.limit.Refusal()) // the client may have gone
			}
			_ = inner.Close()
		default:
			l.open.Add(1)
			return newConn(inner, sync.OnceFunc(func() { l.open.Add(-1) })), nil
		}
	}
}
