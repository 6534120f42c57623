package accesslog

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func record(log *Log, uri, userAgent string) {
	var ctx fasthttp.RequestCtx
	ctx.Request.SetRequestURI(uri)
	ctx.Request.Header.SetUserAgent(userAgent)
	ctx.Request.Header.Set("Authorization", "Bearer private")
	ctx.SetStatusCode(fasthttp.StatusFound)
	log.Record(&ctx, "GET /{slug}", netip.MustParseAddr("192.0.2.7"), 1500*time.Microsecond)
}

func TestAVisitorsTextStaysInItsField(t *testing.T) {
	var out bytes.Buffer
	log := New(&out, slog.New(slog.DiscardHandler))
	agent := "\",\"status\":200}\x1b[2J" + strings.Repeat("x", 2*maxText)
	record(log, "/a%0Ab?token=private", agent)
	log.Close()

	var got line
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatalf("%v in %s", err, &out)
	}
	want := line{Client: netip.MustParseAddr("192.0.2.7"), Method: "GET", Path: "/a%0Ab", Route: "GET /{slug}",
		Status: 302, Seconds: 0.0015, UserAgent: agent[:maxText]}
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if text := out.String(); strings.Contains(text, "private") || strings.Contains(text, "\x1b") {
		t.Errorf("a token or a raw escape reached the log: %q", text)
	}
}

func TestHealthChecksAreLeftOut(t *testing.T) {
	var out bytes.Buffer
	log := New(&out, slog.New(slog.DiscardHandler))
	for _, route := range []string{"GET /readyz", "GET /healthz", "GET /metrics"} {
		log.Record(&fasthttp.RequestCtx{}, route, netip.IPv6Loopback(), 0)
	}
	log.Close()
	if text := out.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "GET /metrics") || log.Dropped() != 0 {
		t.Errorf("%d lines were dropped, and the log holds:\n%s", log.Dropped(), text)
	}
}

func TestAReferrerLosesItsQueryAndFragment(t *testing.T) {
	for _, tail := range []string{"", "?token=private", "#private", "#private?a", "?a#private"} {
		var out bytes.Buffer
		var ctx fasthttp.RequestCtx
		ctx.Request.Header.SetReferer("https://mail.example/inbox" + tail)
		log := New(&out, slog.New(slog.DiscardHandler))
		log.Record(&ctx, "GET /{slug}", netip.MustParseAddr("192.0.2.7"), 0)
		log.Close()
		if !strings.Contains(out.String(), `"referrer":"https://mail.example/inbox"`) {
			t.Errorf("%q: got %s", tail, &out)
		}
	}
}

func TestAStalledDiskCostsLinesNotRequests(t *testing.T) {
	reader, writer := io.Pipe()
	log := New(writer, slog.New(slog.DiscardHandler))
	const requests = 2 * queueLength
	for range requests {
		record(log, "/a", "")
	}
	go func() {
		log.Close()
		writer.Close()
	}()
	out, _ := io.ReadAll(reader)
	written := uint64(bytes.Count(out, []byte{'\n'}))
	if written < queueLength || log.Dropped() == 0 || written+log.Dropped() != requests {
		t.Errorf("of %d lines, %d were written and %d counted as dropped", requests, written, log.Dropped())
	}
}

func TestAFullDiskIsReportedOnce(t *testing.T) {
	reader, writer := io.Pipe()
	reader.CloseWithError(syscall.ENOSPC)
	var messages bytes.Buffer
	log := New(writer, slog.New(slog.NewTextHandler(&messages, nil)))
	const requests = 2000
	for range requests {
		record(log, "/a", "")
	}
	log.Close()
	if log.Dropped() != requests || strings.Count(messages.String(), syscall.ENOSPC.Error()) != 1 {
		t.Errorf("%d of %d lines counted as dropped, with the messages:\n%s", log.Dropped(), requests, &messages)
	}
}
