package route

import (
	"errors"
	"runtime"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/bulkhead"
	"github.com/slugring/slugring/node/internal/httpapi/socket"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Pool is a kind of work with a bound of its own. Every request but a visit and
// a health check is in Requests, and one that costs more is in one other as well.
type Pool int

const (
	// Requests counts the memory of requests that are being handled.
	Requests Pool = iota
	// Uploads counts the bytes of bodies over DefaultMaxBody, from their headers until they are answered.
	Uploads
	// Images counts pictures that are being drawn.
	Images
	// Queries counts pages of links and reports.
	Queries
	// Searches counts pages of links that may have to read many links for each that they return.
	Searches
	// Reports counts answers that read the clicks of many links.
	Reports
	// Batches counts writes in flight, as estimated from the size of each body.
	Batches
	// Bulk counts changes to many links. Each has hundreds of writes in flight, however small its body.
	Bulk
	// Downloads counts backups and profiles, until their clients have taken them.
	Downloads
	// SignOns counts requests that may wait for the single sign-on provider.
	SignOns
	poolCount
)

const (
	// requestBytes is a handler's own memory: its stack, and its calls to peers.
	requestBytes = 16 << 10
	// copiesOfInput is how often a request's text is in memory: as sent, decoded, stored and echoed.
	copiesOfInput = 4
	// A batch has about one write in flight for each smallestLinkBytes of its body, up to batchWrites.
	smallestLinkBytes, batchWrites = 64, 256
)

type pool struct {
	name string // in metrics and refusals
	*bulkhead.Pool
}

// newPools gives each kind of work that only computes half of the processors, so that visits find one free.
func newPools() [poolCount]pool {
	processors := runtime.GOMAXPROCS(0)
	half := max(1, processors/2)
	return [poolCount]pool{
		Requests:  {"requests", bulkhead.New(bulkhead.Limits{Capacity: 96 << 20, Share: 64 << 20})},
		Uploads:   {"uploads", bulkhead.New(bulkhead.Limits{Capacity: 48 << 20, Share: 32 << 20, Queue: 64, Wait: 2 * time.Second})},
		Images:    {"images", bulkhead.New(bulkhead.Limits{Capacity: half, Queue: 256, Wait: 2 * time.Second})},
		Queries:   {"queries", bulkhead.New(bulkhead.Limits{Capacity: 4 + processors, Queue: 256, Wait: 5 * time.Second})},
		Searches:  {"searches", bulkhead.New(bulkhead.Limits{Capacity: 1 + half, Queue: 64, Wait: 2 * time.Second})},
		Reports:   {"reports", bulkhead.New(bulkhead.Limits{Capacity: 2 + half, Queue: 64, Wait: 10 * time.Second})},
		Batches:   {"batches", bulkhead.New(bulkhead.Limits{Capacity: batchWrites * (2 + processors), Queue: 256, Wait: 10 * time.Second})},
		Bulk:      {"changes", bulkhead.New(bulkhead.Limits{Capacity: 1 + half, Queue: 64, Wait: 10 * time.Second})},
		SignOns:   {"sign-ons", bulkhead.New(bulkhead.Limits{Capacity: 32, Share: 16, Queue: 64, Wait: 2 * time.Second})},
		Downloads: {"downloads", bulkhead.New(bulkhead.Limits{Capacity: 4})},
	}
}

// PoolUsage calls report with each pool's name, the part of it that is in use, and its refusals so far.
func (t *Table) PoolUsage(report func(name string, inUse float64, refused uint64)) {
	for _, p := range t.pools {
		inUse, refused := p.Usage()
		report(p.name, inUse, refused)
	}
}

// Reserve takes room in a pool for the rest of the request, after a short wait at most. A route that always needs it sets Route.Pool instead.
func (r *Request) Reserve(kind Pool) error {
	p := r.table.pools[kind]
	release, err := p.Acquire(r.Context(), r.payer(), r.cost(kind))
	switch {
	case errors.Is(err, bulkhead.ErrOverShare):
		return refusal.New(refusal.TooMany, "you have too many %s under way on this node, and this one was not started; send fewer at once", p.name).WithCode(code.NodeBusy)
	case errors.Is(err, bulkhead.ErrFull):
		return refusal.New(refusal.Unavailable, "this node has too many %s under way, and this one was not started; try again", p.name).WithCode(code.NodeBusy)
	case err != nil:
		return err
	case kind == Uploads || kind == Downloads:
		socket.Of(r.HTTP.Conn()).AfterAnswer(release)
	default:
		r.releases = append(r.releases, release)
	}
	return nil
}

func (r *Request) cost(kind Pool) int {
	request := &r.HTTP.Request
	switch kind {
	case Requests:
		text := len(request.Header.RequestURI()) + len(request.Header.RawHeaders()) + min(len(request.Body()), DefaultMaxBody)
		return requestBytes + copiesOfInput*text
	case Uploads:
		if announced := request.Header.ContentLength(); announced >= 0 {
			return announced
		}
		return r.route.MaxBody
	case Batches:
		return min(len(request.Body())/smallestLinkBytes, batchWrites)
	}
	return 1
}

// payer is whose share of a pool the request counts against: its API key once that is known, or else its address.
func (r *Request) payer() string {
	if r.Caller.HasToken() {
		return "key " + string(r.Caller.Principal)
	}
	client, _ := r.table.guard.Proxies.Client(r.HTTP)
	return socket.Subscriber(client).String()
}
