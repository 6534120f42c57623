// Package accesslog writes one JSON line for each request, and never makes a
// request wait for the disk. It imports nothing of this module.
package accesslog

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	queueLength = 8192
	batchBytes  = 64 << 10
	// maxText bounds each field that a visitor chooses, and with it the queue's memory.
	maxText = 1024

	closeTimeout = 5 * time.Second
)

// line leaves out queries, the referrer's too, and the other headers, which can hold tokens and destinations.
type line struct {
	Time      time.Time  `json:"time"`
	Client    netip.Addr `json:"client"`
	Method    string     `json:"method"`
	Path      string     `json:"path"`
	Route     string     `json:"route"`
	Status    int        `json:"status"`
	Seconds   float64    `json:"seconds"`
	Referrer  string     `json:"referrer,omitempty"`
	UserAgent string     `json:"userAgent,omitempty"`
}

// Log is an open access log.
type Log struct {
	queue         chan line
	stop, stopped chan struct{}
	dropped       atomic.Uint64
}

// New writes to out until Close. Failed writes are reported to logger.
func New(out io.Writer, logger *slog.Logger) *Log {
	log := &Log{queue: make(chan line, queueLength), stop: make(chan struct{}), stopped: make(chan struct{})}
	go log.run(out, logger)
	return log
}

// Record queues the line of an answered request, or drops it if the queue is full.
// Health checks are left out: a load balancer makes several each second.
func (l *Log) Record(ctx *fasthttp.RequestCtx, route string, client netip.Addr, took time.Duration) {
	if route == "GET /readyz" || route == "GET /healthz" {
		return
	}
	select {
	case l.queue <- line{
		Time:      ctx.Time().UTC(),
		Client:    client,
		Method:    clip(ctx.Method()),
		Path:      clip(ctx.URI().PathOriginal()),
		Route:     route,
		Status:    ctx.Response.StatusCode(),
		Seconds:   took.Seconds(),
		Referrer:  clip(withoutQuery(ctx.Referer())),
		UserAgent: clip(ctx.UserAgent()),
	}:
	default:
		l.dropped.Add(1)
	}
}

// withoutQuery cuts a URL's query and fragment.
func withoutQuery(url []byte) []byte {
	if end := bytes.IndexAny(url, "?#"); end >= 0 {
		return url[:end]
	}
	return url
}

func clip(text []byte) string { return string(text[:min(len(text), maxText)]) }

// Dropped counts the lines lost to a full queue or a failed write.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

// Close writes what is queued, unless the output has stalled.
func (l *Log) Close() {
	close(l.stop)
	select {
	case <-l.stopped:
	case <-time.After(closeTimeout):
	}
}

func (l *Log) run(out io.Writer, logger *slog.Logger) {
	defer close(l.stopped)
	var batch bytes.Buffer
	encoder := json.NewEncoder(&batch)
	failing := false
	for {
		var next line
		select {
		case next = <-l.queue:
		case <-l.stop:
			if len(l.queue) == 0 {
				return
			}
			continue
		}
		batch.Reset()
		_ = encoder.Encode(next) // A line always encodes.
		for len(l.queue) > 0 && batch.Len() < batchBytes {
			_ = encoder.Encode(<-l.queue)
		}
		written, err := out.Write(batch.Bytes())
		if err != nil {
			l.dropped.Add(uint64(bytes.Count(batch.Bytes()[written:], []byte{'\n'})))
			if !failing {
				logger.Error("cannot write the access log; lines are being dropped", "error", err)
			}
		}
		failing = err != nil
	}
}
