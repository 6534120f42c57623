package limit

import "sync"

// batcher is group commit: it runs one batch for a key at a time, and the requests that come meanwhile make up the next.
// So a request's batch always starts after the request did. Its memory is bounded by the callers that wait in do.
type batcher[Key comparable, Request, Result any] struct {
	run func(Key, []Request) ([]Result, error) // gives a result for each request, or an error for all

	mu   sync.Mutex                      // guards next
	next map[Key]*batch[Request, Result] // has a key, perhaps with nil, while drain runs for it
}

type batch[Request, Result any] struct {
	requests []Request
	done     chan struct{} // closed once results and err are set
	results  []Result
	err      error
}

func newBatcher[Key comparable, Request, Result any](run func(Key, []Request) ([]Result, error)) *batcher[Key, Request, Result] {
	return &batcher[Key, Request, Result]{run: run, next: map[Key]*batch[Request, Result]{}}
}

func (b *batcher[Key, Request, Result]) do(key Key, request Request) (result Result, err error) {
	b.mu.Lock()
	joined, draining := b.next[key]
	if joined == nil {
		joined = &batch[Request, Result]{done: make(chan struct{})}
		b.next[key] = joined
	}
	place := len(joined.requests)
	joined.requests = append(joined.requests, request)
	b.mu.Unlock()
	if !draining {
		go b.drain(key)
	}
	if <-joined.done; joined.err != nil {
		return result, joined.err
	}
	return joined.results[place], nil
}

func (b *batcher[Key, Request, Result]) drain(key Key) {
	for taken := b.take(key); taken != nil; taken = b.take(key) {
		taken.results, taken.err = b.run(key, taken.requests)
		close(taken.done)
	}
}

func (b *batcher[Key, Request, Result]) take(key Key) *batch[Request, Result] {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.next[key]
	if b.next[key] = nil; taken == nil {
		delete(b.next, key)
	}
	return taken
}
