package rules_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// visitor returns a function that has a node redirect a browser depth times, over one socket, and that itself allocates nothing.
func visitor(t testing.TB, n *node, slug string, depth int) func() {
	conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	visits := bytes.Repeat([]byte("GET /"+slug+"?utm_source=mail HTTP/1.1\r\nHost: short.test\r\nX-Country: US\r\n"+
		"Accept-Language: en-US,en;q=0.9\r\nUser-Agent: "+firefox+"\r\n\r\n"), depth)
	answers := bufio.NewReader(conn)
	return func() {
		_, err := conn.Write(visits)
		for answered := 0; answered < depth; {
			var line []byte
			if err == nil {
				line, err = answers.ReadSlice('\n')
			}
			if err != nil || bytes.HasPrefix(line, []byte("HTTP/")) && !bytes.HasPrefix(line, []byte("HTTP/1.1 302")) {
				t.Errorf("got %q, %v; want a redirect", line, err)
				return
			} else if string(line) == "\r\n" {
				answered++
			}
		}
	}
}

// It is not parallel, since allocations are counted for the whole process.
func TestARuleAllocatesNothing(t *testing.T) {
	n := behindProxy(t)
	create(n, `{"slug":"get","url":"example.com","split":[{"destination":"example.org","weight":1}],"card":{"title":"A"},"rules":`+fiveRules+`}`).Expect(t, http.StatusCreated)
	visit := visitor(t, n, "get", 16)
	// The node's background work can spoil a count, but cannot make one too low.
	testcluster.Within(t, 10*time.Second, func() error {
		if allocations := testing.AllocsPerRun(200, visit); allocations > 0 {
			return fmt.Errorf("16 visits allocate %v times", allocations)
		}
		return nil
	})
}

// timeRatio runs two jobs alternately, and reports the time of the second as a multiple of the first's.
func timeRatio(b *testing.B, first, second func()) float64 {
	var spent [2]time.Duration
	for b.Loop() {
		for i, job := range []func(){first, second} {
			began := time.Now()
			job()
			spent[i] += time.Since(began)
		}
	}
	return spent[1].Seconds() / spent[0].Seconds()
}

// BenchmarkFiveRules has a visitor whom no rule takes, so that all five are read. With 16 visits in flight, system calls hide less of their cost.
func BenchmarkFiveRules(b *testing.B) {
	n := behindProxy(b)
	n.Create(admin, client.Create{Slug: "plain", Destination: target})
	create(n, `{"slug":"rules","url":"`+target+`","rules":`+fiveRules+`}`).Expect(b, http.StatusCreated)
	for _, depth := range []int{1, 16} {
		b.Run(fmt.Sprint(depth, " in flight"), func(b *testing.B) {
			b.ReportMetric(1/timeRatio(b, visitor(b, n, "plain", depth), visitor(b, n, "rules", depth)), "×plain-rate")
		})
	}
}

// BenchmarkOneLimitedLink has 192 connections to three processes.
func BenchmarkOneLimitedLink(b *testing.B) {
	const connections, visitsEach = 192, 20
	c := testcluster.StartProcesses(b, 3)
	c.Nodes[0].Create(admin, client.Create{Slug: "tickets", Destination: target, MaxVisits: client.MaxClicks})
	var visitors [connections]func()
	for i := range visitors {
		visitors[i] = visitor(b, c.Nodes[i%3], "tickets", 1)
	}
	for b.Loop() {
		testcluster.Parallel(connections*visitsEach, connections, func(i int) { visitors[i%connections]() })
	}
	b.ReportMetric(float64(b.N*connections*visitsEach)/b.Elapsed().Seconds(), "visits/s")
}

// BenchmarkBatchWithAKey sends 1,000 links to one of three processes, without a key and with one.
func BenchmarkBatchWithAKey(b *testing.B) {
	n, body := testcluster.StartProcesses(b, 3).Nodes[0], "["+strings.Repeat(`{"url":"`+target+`"},`, client.MaxBatchLinks-1)+`{"url":"`+target+`"}]`
	send := func(key string) {
		got := n.Do(request{Method: http.MethodPost, Path: "/api/v1/batch", Token: admin, Body: body, Header: header{"Idempotency-Key": key}})
		if made := strings.Count(got.Body, `"status":201`); made != client.MaxBatchLinks {
			b.Fatalf("%d links were made", made)
		}
	}
	b.ReportMetric(timeRatio(b, func() { send("") }, func() { send(time.Now().String()) }), "×time-with-no-key")
}
