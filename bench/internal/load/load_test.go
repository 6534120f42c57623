package load

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/bench/internal/cpus"
	"github.com/slugring/slugring/bench/internal/links"
)

func serve(t *testing.T, handler http.HandlerFunc) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func redirectTo(link uint64) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", links.Destination(link))
		w.WriteHeader(http.StatusFound)
	}
}

// viralPlan ends after so many requests, however slow the machine.
func viralPlan(requests int, servers ...*url.URL) Plan {
	return Plan{
		Servers: servers, Workload: Viral(links.Numbered(1)), Connections: 4, Requests: requests,
		Duration: time.Minute, Timeout: time.Minute, Layout: cpus.Layout{Loops: 2},
	}
}

func expect(t *testing.T, plan Plan, answered int64, failures map[Failure]int64) *Result {
	t.Helper()
	result, err := Run(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	if result.Answered != answered || !maps.Equal(result.Failures, failures) {
		t.Fatalf("%d answered and %v failed, want %d and %v", result.Answered, result.Failures, answered, failures)
	}
	return result
}

func TestEveryAnswerIsJudged(t *testing.T) {
	raw := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, text)
		}
	}
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    Failure
	}{
		"right": {redirectTo(0), ""},
		"then closes": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Connection", "close")
			redirectTo(0)(w, r)
		}, ""},
		"another link":   {redirectTo(1), WrongLocation},
		"not found":      {http.NotFound, "status 404"},
		"not HTTP":       {raw("SSH-2.0-OpenSSH_9.2\r\n"), Malformed},
		"cut off midway": {raw("HTTP/1.1 302 Found\r\nLoc"), Disconnected},
	} {
		t.Run(name, func(t *testing.T) {
			plan := viralPlan(9, serve(t, test.handler))
			if test.want == "" {
				expect(t, plan, 9, nil)
			} else {
				expect(t, plan, 0, map[Failure]int64{test.want: 9})
			}
		})
	}
}

func TestCreatesAreValidAndChecked(t *testing.T) {
	var slugs sync.Map
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var link struct{ Slug, Destination string }
		err := json.NewDecoder(r.Body).Decode(&link)
		_, taken := slugs.LoadOrStore(link.Slug, true)
		if err != nil || link.Slug != "" && taken || r.Header.Get("Authorization") != "Bearer key" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusCreated)
		w.(http.Flusher).Flush() // chunked, as through a proxy
		_, _ = io.WriteString(w, link.Destination)
	})
	forgetful := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) })
	for _, workload := range []Workload{Create("key"), CreateCustom("key")} {
		plan := viralPlan(50, echo)
		plan.Workload = workload
		expect(t, plan, 50, nil)
		plan.Servers = []*url.URL{forgetful}
		expect(t, plan, 0, map[Failure]int64{WrongBody: 50})
	}
}

// A generator that timed requests from their sending would see one slow request here.
func TestAStallDelaysEveryRequestThatFellDue(t *testing.T) {
	const stall = 300 * time.Millisecond
	var once sync.Once
	plan := viralPlan(0, serve(t, func(w http.ResponseWriter, r *http.Request) {
		once.Do(func() { time.Sleep(stall) })
		redirectTo(0)(w, r)
	}))
	plan.Connections, plan.Rate, plan.Duration, plan.Interval = 1, 200, stall, stall/3
	result := expect(t, plan, 60, nil)
	if median := result.Latency.Percentile(50); median < stall/3 {
		t.Errorf("median %s, though half of the requests waited %s or more", median, stall/2)
	}
	if len(result.Timeline) != 3 {
		t.Errorf("%d steps in the timeline, want 3", len(result.Timeline))
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	plan := viralPlan(4, serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	plan.Timeout = 50 * time.Millisecond
	expect(t, plan, 0, map[Failure]int64{TimedOut: 4})
}

func TestABrokenConnectionMovesToTheNextServer(t *testing.T) {
	broken := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	plan := viralPlan(20, broken, serve(t, redirectTo(0)))
	plan.Connections = 1
	expect(t, plan, 19, map[Failure]int64{Disconnected: 1})
}

func TestEtcdPutCountsOnlyCallsWithAReply(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The prefix, a key of 7 bytes and a value of 80.
		if body, _ := io.ReadAll(r.Body); len(body) == 5+2+7+2+80 && r.URL.Path == "/etcdserverpb.KV/Put" && calls.Add(1)%2 == 0 {
			_, _ = w.Write(make([]byte, 5))
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			w.(http.Flusher).Flush()
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	plan := viralPlan(40, &url.URL{Scheme: "http", Host: server.Listener.Addr().String()})
	plan.Workload = EtcdPut()
	expect(t, plan, 20, map[Failure]int64{WrongBody: 20})
}

func TestAnAnswerMayArriveInPieces(t *testing.T) {
	for _, text := range []string{
		"HTTP/1.1 302 Found\r\nlocation:  /a\r\nContent-Length: 2\r\n\r\nhi",
		"HTTP/1.1 302 Found\r\nLocation: /a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n",
	} {
		for end := range len(text) {
			if _, _, err := parseAnswer([]byte(text[:end])); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q: %v, want to wait for more", text[:end], err)
			}
		}
		a, size, err := parseAnswer([]byte(text))
		if err != nil || size != len(text) || a.status != 302 || string(a.location) != "/a" || string(a.body) != "hi" {
			t.Errorf("%q: %+v of %d bytes, %v", text, a, size, err)
		}
	}
}

func TestAVisitAllocatesNothing(t *testing.T) {
	dialogue := Zipf(links.AllToFirst(1000)).begin(&url.URL{Host: "127.0.0.1"})
	answer := []byte("HTTP/1.1 302 Found\r\nLocation: " + links.Destination(0) + "\r\n\r\n")
	var buf []byte
	allocations := testing.AllocsPerRun(100, func() {
		buf = dialogue.request(buf[:0])
		if v := dialogue.read(answer); !v.done || v.failure != "" {
			t.Fatalf("verdict %+v", v)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestZipfFallsWithRank(t *testing.T) {
	counts, pick := make([]int, 100), newZipf(100)
	for range 200_000 {
		counts[pick()]++
	}
	if ratio := float64(counts[0]) / float64(counts[9]); ratio < 9 || ratio > 11.5 || slices.Contains(counts, 0) {
		t.Errorf("the first link is visited %.1f times as often as the tenth, want 10: %v", ratio, counts)
	}
}
