package domains_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// visitor returns a function that sends depth HEAD or GET requests over one socket, and that itself allocates nothing. Their answers have no body.
func visitor(t testing.TB, n *node, line, host, status string, depth int) func() {
	conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	visits, wanted := bytes.Repeat([]byte(line+" HTTP/1.1\r\nHost: "+host+"\r\nUser-Agent: "+firefox+"\r\n\r\n"), depth), []byte("HTTP/1.1 "+status)
	answers := bufio.NewReader(conn)
	return func() {
		_, err := conn.Write(visits)
		for answered := 0; answered < depth; {
			var line []byte
			if err == nil {
				line, err = answers.ReadSlice('\n')
			}
			if err != nil || bytes.HasPrefix(line, []byte("HTTP/")) && !bytes.HasPrefix(line, wanted) {
				t.Errorf("got %q, %v; want %s", line, err, status)
				return
			} else if string(line) == "\r\n" {
				answered++
			}
		}
	}
}

// It is not parallel, since allocations are counted for the whole process.
func TestARedirectOnADomainAllocatesNothing(t *testing.T) {
	n := oneNode(t)
	const brand = "links.of.a-brand-with-a-long-name.example"
	register(t, n, client.NewDomain{Host: brand})
	must(t, errorOf(n.Admin().PutDomainFile(t.Context(), brand, "robots.txt", nil)))
	n.Create(admin, client.Create{Domain: brand, Slug: "Sale", Destination: target, Aliases: []string{"de/angebot"}})
	n.Create(admin, client.Create{Slug: "sale", Destination: target})
	for _, address := range []string{brand + "/Sale", strings.ToUpper(brand) + ".:8080/Sale", brand + "/sale", brand + "/de/angebot", plain + "/sale"} {
		host, slug, _ := strings.Cut(address, "/")
		visit := visitor(t, n, "GET /"+slug, host, "302", 16)
		// The node's background work can spoil a count, but cannot make one too low.
		testcluster.Within(t, 10*time.Second, func() error {
			if allocations := testing.AllocsPerRun(100, visit); allocations > 0 {
				return fmt.Errorf("16 visits to %s allocate %v times", address, allocations)
			}
			return nil
		})
	}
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

// BenchmarkAThousandDomains compares a cached redirect on one of 1,000 domains with one on the default domain, of that node and of one with no domains.
func BenchmarkAThousandDomains(b *testing.B) {
	n, bare := oneNode(b), oneNode(b)
	operator := n.Admin() // one client, since a node with over 512 connections gives the rest no buffers of their own
	for i := range 1000 {
		must(b, errorOf(operator.AddDomain(b.Context(), client.NewDomain{Host: fmt.Sprintf("brand%d.example", i)})))
	}
	n.Create(admin, client.Create{Domain: "brand500.example", Slug: "sale", Destination: target})
	for name, base := range map[string]*node{"same node": n, "node with no domains": bare} {
		base.Create(admin, client.Create{Slug: "sale", Destination: target})
		for _, depth := range []int{1, 16} {
			b.Run(fmt.Sprintf("%s, %d in flight", name, depth), func(b *testing.B) {
				ratio := timeRatio(b, visitor(b, base, "GET /sale", "unregistered.test", "302", depth), visitor(b, n, "GET /sale", "brand500.example", "302", depth))
				b.ReportMetric(1/ratio, "×default-rate")
			})
		}
	}
}

// BenchmarkUnknownPath compares an unknown path of eight segments with an unknown slug, on three nodes.
func BenchmarkUnknownPath(b *testing.B) {
	n := testcluster.Start(b, 3).Nodes[0]
	n.Create(admin, client.Create{Slug: "one/two/three/four", Destination: target, ForwardPath: true})
	b.ReportMetric(timeRatio(b, visitor(b, n, "HEAD /unknown", plain, "404", 1), visitor(b, n, "HEAD /a/b/c/d/e/f/g/h", plain, "404", 1)), "×unknown-slug-time")
}
