// Package baseline is the two Go servers that slugring is compared with. The
// harness runs them as processes of its own binary. It imports only links.
package baseline

import (
	"encoding/json"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/slugring/slugring/bench/internal/links"
	"github.com/valyala/fasthttp"
)

// Command is the first argument of a process that is to Serve.
const Command = "serve-baseline"

// The kinds of baseline.
const (
	Empty  = "empty"
	Pebble = "pebble"
)

// Serve runs a baseline until the process ends. Its arguments are the kind, the
// address to listen on and a data directory.
func Serve(args []string) error {
	switch {
	case len(args) == 3 && args[0] == Empty:
		listener, err := net.Listen("tcp4", args[1])
		if err != nil {
			return err
		}
		return fasthttp.Serve(tunedListener{listener}, emptyHandler())
	case len(args) == 3 && args[0] == Pebble:
		store, err := openStore(args[2])
		if err != nil {
			return err
		}
		return fasthttp.ListenAndServe(args[1], store.handle)
	}
	return fmt.Errorf("usage: %s %s|%s ADDRESS DIR", Command, Empty, Pebble)
}

// emptyHandler sends the same redirect whatever it is asked.
func emptyHandler() fasthttp.RequestHandler {
	destination := links.AppendDestination(nil, 0)
	return func(ctx *fasthttp.RequestCtx) { redirect(ctx, destination) }
}

func redirect(ctx *fasthttp.RequestCtx, destination []byte) {
	ctx.SetStatusCode(fasthttp.StatusFound)
	ctx.Response.Header.SetBytesV(fasthttp.HeaderLocation, destination)
}

// store is the least that a durable shortener on one machine can do: a synced
// write for a create and a read for a redirect.
type store struct {
	db      *pebble.DB
	created atomic.Uint64
}

type link struct {
	Slug        string `json:"slug"`
	Destination string `json:"destination"`
}

// quietLogger keeps Pebble's notices out of the harness's progress.
type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

func openStore(dir string) (*store, error) {
	// The cache is slugring's default.
	options := &pebble.Options{CacheSize: 256 << 20, MemTableSize: 32 << 20, Logger: quietLogger{pebble.DefaultLogger}}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, options)
	return &store{db: db}, err
}

// Fill stores the table in dir for a Pebble baseline to serve.
func Fill(dir string, table *links.Table) error {
	const batchLinks = 10_000
	s, err := openStore(dir)
	if err != nil {
		return err
	}
	defer s.db.Close()
	for first := 0; first < table.Len(); first += batchLinks {
		batch := s.db.NewBatch()
		for i := first; i < min(first+batchLinks, table.Len()); i++ {
			_ = batch.Set(table.Slug(i), table.AppendDestination(nil, i), nil) // an unindexed batch never fails
		}
		if err := batch.Commit(pebble.NoSync); err != nil {
			return err
		}
	}
	return s.db.Flush()
}

func (s *store) handle(ctx *fasthttp.RequestCtx) {
	if ctx.IsPost() {
		s.create(ctx)
		return
	}
	destination, closer, err := s.db.Get(ctx.Path()[1:])
	if err != nil {
		if len(ctx.Path()) > 1 { // "/" says that the server is ready
			ctx.NotFound()
		}
		return
	}
	defer closer.Close()
	redirect(ctx, destination)
}

func (s *store) create(ctx *fasthttp.RequestCtx) {
	var made link
	if err := json.Unmarshal(ctx.PostBody(), &made); err != nil {
		ctx.Error(err.Error(), fasthttp.StatusBadRequest)
		return
	}
	made.Slug = links.NumberedSlug(s.created.Add(1))
	if err := s.db.Set([]byte(made.Slug), []byte(made.Destination), pebble.Sync); err != nil {
		ctx.Error(err.Error(), fasthttp.StatusInternalServerError)
		return
	}
	ctx.SetStatusCode(fasthttp.StatusCreated)
	ctx.SetContentType("application/json")
	_ = json.NewEncoder(ctx).Encode(made) // two strings, to memory
}
