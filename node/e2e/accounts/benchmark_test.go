package accounts_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// procFigure reads a number from a file that Linux keeps about a node's process.
func procFigure(b *testing.B, n *node, file, name string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", n.Process().Pid, file))
	if err != nil {
		b.Skip("this needs Linux: ", err)
	}
	figure, err := strconv.ParseFloat(regexp.MustCompile(name + `:\s*(\d+)`).FindStringSubmatch(string(text))[1], 64)
	must(b, err)
	return figure
}

// idleTraffic returns the bytes a second that a node reads from its peers and its files.
func idleTraffic(b *testing.B, c *testcluster.Cluster) float64 {
	const window = 15 * time.Second // five polls
	read := func() (bytes float64) {
		for _, n := range c.Nodes {
			bytes += procFigure(b, n, "io", "rchar")
		}
		return bytes
	}
	time.Sleep(window / 2)
	before := read()
	time.Sleep(window)
	return (read() - before) / window.Seconds() / float64(len(c.Nodes))
}

// BenchmarkIdleTraffic compares three idle nodes at level 1, as the first release runs, with three that hold a large organisation.
func BenchmarkIdleTraffic(b *testing.B) {
	const users, teams, keys = 10_000, 1000, 20_000
	held, c := testcluster.StartProcesses(b, 3, "--hold-level=1"), testcluster.StartProcesses(b, 3)
	var measuring sync.WaitGroup
	measuring.Go(func() { b.ReportMetric(idleTraffic(b, held), "level1-B/s") })
	empty := idleTraffic(b, c)
	measuring.Wait()
	b.ReportMetric(empty, "empty-B/s")

	began := time.Now()
	fill := func(count int, route func(i int) (string, string)) {
		testcluster.Parallel(count, 192, func(i int) {
			name, body := route(i)
			if got := call(c.Nodes[i%3], admin, name, body); got.Status/100 != 2 {
				b.Errorf("%s: %s", name, got.Body)
			}
		})
	}
	fill(teams, func(i int) (string, string) { return "POST /teams", fmt.Sprintf(`{"name":"team%d"}`, i) })
	fill(users, func(i int) (string, string) { return "POST /users", fmt.Sprintf(`{"email":"user%d@example.com"}`, i) })
	fill(keys, func(i int) (string, string) {
		return "POST /keys", fmt.Sprintf(`{"name":"key%d","team":"team%d"}`, i, i%teams)
	})
	b.ReportMetric((users+teams+keys)/time.Since(began).Seconds(), "writes/s")
	b.ReportMetric(idleTraffic(b, c), "full-B/s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSignInFlood compares a node's redirects and memory before and while 256 callers guess passwords, each guess from a new address.
func BenchmarkSignInFlood(b *testing.B) {
	n := testcluster.StartProcesses(b, 1, "--trusted-proxies=127.0.0.1").Nodes[0]
	n.Create(admin, client.Create{Slug: "hot", Destination: target})
	measure := func(phase string) {
		var times []time.Duration
		for end := time.Now().Add(8 * time.Second); time.Now().Before(end); time.Sleep(time.Millisecond) {
			began := time.Now()
			n.Visit("hot").Expect(b, http.StatusFound)
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, phase+"-median-ms")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, phase+"-p99-ms")
		b.ReportMetric(procFigure(b, n, "status", "VmHWM")/1024, phase+"-peak-MiB")
	}
	measure("quiet")

	var stopped atomic.Bool
	var guesses, checked atomic.Int64
	var flood sync.WaitGroup
	for range 256 {
		flood.Go(func() {
			for ; !stopped.Load(); time.Sleep(100 * time.Millisecond) { // the flood shares the node's processors
				i := guesses.Add(1)
				got := n.Do(request{
					Method: http.MethodPost, Path: "/api/v1/session", Body: fmt.Sprintf(`{"email":"user%d@example.com","password":"a wrong guess"}`, i),
					Header: map[string]string{"X-Forwarded-For": fmt.Sprintf("10.%d.%d.%d", i>>16&255, i>>8&255, i&255)},
				})
				if got.Status == http.StatusUnauthorized {
					checked.Add(1)
				}
			}
		})
	}
	measure("flood")
	stopped.Store(true)
	flood.Wait()
	b.ReportMetric(float64(guesses.Load()), "guesses")
	b.ReportMetric(float64(checked.Load()), "checked")
	b.ReportMetric(0, "ns/op")
}
