package upgrade_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var (
	benchLinks = flag.Int("links", 1_000_000, "how many links BenchmarkForgetting indexes and purges")
	benchNodes = flag.Int("nodes", 3, "the size of BenchmarkForgetting's cluster, up to 3")
)

const benchTimeout = 20 * time.Minute

// BenchmarkForgetting fills node processes at level 1 with expiring links, raises the level,
// which rebuilds the index, and purges them while redirects go on. Run it with -benchtime 1x.
func BenchmarkForgetting(b *testing.B) {
	if _, err := os.Stat("/proc/self/status"); err != nil || b.N > 1 {
		b.Skip("this needs Linux's /proc, and -benchtime 1x")
	}
	c := testcluster.StartProcesses(b, *benchNodes, "--hold-level=1")
	n, links := c.Nodes[0], float64(*benchLinks)
	fillExpiring(b, n)
	allExpired := time.Now().Add(10 * time.Second)
	n.Create(admin, client.Create{Slug: hotSlug, Destination: "https://example.com/"})
	for _, n := range c.Nodes {
		n.Stop()
		n.Flags = append(n.Flags, "--hold-level=0")
	}
	b.ReportMetric(tableBytes(n)/links, "B/link-level1")

	start := time.Now()
	c.Restart()
	awaitMetric(b, c, "slugring_index_level", 2)
	b.ReportMetric(time.Since(start).Seconds(), "rebuild-s")
	b.ReportMetric(peakMiB(b, n), "rebuild-MiB")
	before := tableBytes(n)

	time.Sleep(time.Until(allExpired))
	stop := redirectSteadily(b, n)
	start, cpu := time.Now(), total(b, c, "process_cpu_seconds_total")
	set(b, n, client.Settings{KeepExpired: "0s"})
	awaitMetric(b, c, "slugring_links", 1)
	b.ReportMetric(time.Since(start).Seconds(), "purge-s")
	b.ReportMetric((total(b, c, "process_cpu_seconds_total")-cpu)*1e6/links, "CPU-µs/link")
	latencies := stop()
	b.ReportMetric(float64(latencies[len(latencies)*99/100].Microseconds())/1000, "redirect-p99-ms")
	b.ReportMetric(peakMiB(b, n), "purge-MiB")

	awaitMetric(b, c, "slugring_garbage_bytes", 0)
	b.ReportMetric(time.Since(start).Seconds(), "reclaimed-s")
	n.Stop()
	b.ReportMetric(before/links, "B/link-before")
	b.ReportMetric(tableBytes(n)/links, "B/link-after")
	b.ReportMetric(tableBytes(n)/before, "disk-ratio")
}

// fillExpiring makes links with generated slugs and destinations of about 90 bytes, a third of which does not compress.
func fillExpiring(b *testing.B, n *node) {
	testcluster.Parallel(*benchLinks/client.MaxBatchLinks, 4, func(int) {
		batch := client.Batch{Links: make([]client.BatchLink, client.MaxBatchLinks)}
		for i := range batch.Links {
			batch.Links[i].Destination = "https://example.com/orders/" + rand.Text() + "/tracking?utm_source=sms&utm_medium=text"
			batch.Links[i].ExpiresAt = in(10 * time.Second)
		}
		results, err := n.Admin().Batch(b.Context(), batch)
		if i := slices.IndexFunc(results, func(r client.BatchResult) bool { return r.Status != http.StatusCreated }); err != nil || i >= 0 {
			b.Errorf("a batch gave %v, %+v", err, results[max(0, i):min(len(results), i+1)])
		}
	})
	if b.Failed() {
		b.FailNow()
	}
}

// redirectSteadily visits a link about 500 times a second. stop returns the latencies in order.
func redirectSteadily(b *testing.B, n *node) (stop func() []time.Duration) {
	var latencies []time.Duration
	var visiting sync.WaitGroup
	ctx, cancel := context.WithTimeout(b.Context(), benchTimeout)
	visiting.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			start := time.Now()
			click(n, hotSlug).Expect(b, http.StatusFound)
			latencies = append(latencies, time.Since(start))
		}
	})
	return func() []time.Duration {
		cancel()
		visiting.Wait()
		return slices.Sorted(slices.Values(latencies))
	}
}

func metric(b *testing.B, n *node, name string) (value float64) {
	_, rest, _ := strings.Cut(n.Do(request{Path: "/metrics", Token: admin}).Body, "\n"+name+" ")
	_, err := fmt.Sscan(rest, &value)
	must(b, err)
	return value
}

func total(b *testing.B, c *testcluster.Cluster, name string) (sum float64) {
	for _, n := range c.Nodes {
		sum += metric(b, n, name)
	}
	return sum
}

func awaitMetric(b *testing.B, c *testcluster.Cluster, name string, want float64) {
	testcluster.Within(b, benchTimeout, func() error {
		time.Sleep(250 * time.Millisecond) // a scrape is work too
		return c.Each(func(n *node) error {
			if got := metric(b, n, name); got != want {
				return fmt.Errorf("%s has %s %v", n.Name, name, got)
			}
			return nil
		})
	})
}

// tableBytes leaves out the logs, whose size does not depend on the links.
func tableBytes(n *node) (size float64) {
	_ = filepath.WalkDir(n.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".sst") {
			if info, err := entry.Info(); err == nil { // a compaction may have removed it
				size += float64(info.Size())
			}
		}
		return nil
	})
	return size
}

func peakMiB(b *testing.B, n *node) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.Process().Pid))
	must(b, err)
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, err = fmt.Sscan(figure, &kiB)
	must(b, err)
	return kiB / 1024
}
