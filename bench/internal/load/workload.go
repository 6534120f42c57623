package load

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/slugring/slugring/bench/internal/links"
)

// Workload says which requests to send and which answers are right.
type Workload struct {
	begin func(server *url.URL) dialogue
}

// dialogue is one connection's side of a protocol. Neither method blocks or
// keeps its argument.
type dialogue interface {
	// request appends the next request.
	request(buf []byte) []byte
	// read is given all that has arrived and was not yet consumed.
	read(data []byte) verdict
}

type verdict struct {
	consumed int
	done     bool    // the answer is complete
	failure  Failure // empty if it is right
	last     bool    // the connection is of no more use
}

const (
	// zipfExponent is as near to the classic 1 as math/rand allows.
	zipfExponent    = 1.01
	visitsPerCreate = 100
)

// Viral visits the first link only.
func Viral(table *links.Table) Workload {
	return visits(table, func() int { return 0 })
}

// Uniform visits every link equally often.
func Uniform(table *links.Table) Workload {
	return visits(table, func() int { return rand.IntN(table.Len()) })
}

// Sweep visits the links in order.
func Sweep(table *links.Table) Workload {
	var visited atomic.Int64
	return visits(table, func() int { return int(visited.Add(1)-1) % table.Len() })
}

// Zipf visits the nth link about 1/n as often as the first.
func Zipf(table *links.Table) Workload {
	return Workload{func(server *url.URL) dialogue {
		return visits(table, newZipf(table.Len())).begin(server)
	}}
}

// Mixed is Zipf with one generated create for every hundred visits.
func Mixed(table *links.Table, token string) Workload {
	return Workload{func(server *url.URL) dialogue {
		pick := newZipf(table.Len())
		return newHTTPDialogue(server, token, func(d *httpDialogue, buf []byte) []byte {
			if rand.IntN(visitsPerCreate+1) == 0 {
				return createNew(d, buf, nil)
			}
			return visitLink(d, buf, table, pick())
		})
	}}
}

// Unknown visits slugs that look generated, each once, and expects 404. They
// have eight characters, so that none is a generated slug of the default seven.
func Unknown() Workload {
	return scripted("", func(d *httpDialogue, buf []byte) []byte {
		var slug [8]byte
		return d.visit(buf, randomSlug(slug[:]), http.StatusNotFound)
	})
}

// Create makes links with generated slugs.
func Create(token string) Workload {
	return scripted(token, func(d *httpDialogue, buf []byte) []byte { return createNew(d, buf, nil) })
}

// CreateCustom makes links with custom slugs, long enough never to repeat.
func CreateCustom(token string) Workload {
	return scripted(token, func(d *httpDialogue, buf []byte) []byte {
		var slug [14]byte
		return createNew(d, buf, randomSlug(slug[:]))
	})
}

func scripted(token string, script func(*httpDialogue, []byte) []byte) Workload {
	return Workload{func(server *url.URL) dialogue { return newHTTPDialogue(server, token, script) }}
}

func visits(table *links.Table, pick func() int) Workload {
	return scripted("", func(d *httpDialogue, buf []byte) []byte { return visitLink(d, buf, table, pick()) })
}

func visitLink(d *httpDialogue, buf []byte, table *links.Table, link int) []byte {
	d.destination = table.AppendDestination(d.destination[:0], link)
	return d.visit(buf, table.Slug(link), http.StatusFound)
}

func createNew(d *httpDialogue, buf, slug []byte) []byte {
	d.destination = links.AppendDestination(d.destination[:0], rand.Uint64())
	return d.create(buf, slug)
}

func newZipf(count int) func() int {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 0)), zipfExponent, 1, uint64(count-1))
	return func() int { return int(zipf.Uint64()) }
}

func randomSlug(slug []byte) []byte {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for i := range slug {
		slug[i] = alphabet[rand.IntN(len(alphabet))]
	}
	return slug
}
