package servers

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/slugring/slugring/bench/internal/links"
)

// System is something to load: a baseline, a local cluster, or a remote one,
// which has no Processes.
type System struct {
	Name      string
	Processes []*Process
	Links     *links.Table
	Token     string
	// TLS is nil unless the system serves HTTPS with a certificate of its own.
	TLS *tls.Config

	transport http.RoundTripper // goes with TLS
	remote    []*url.URL
	scratch   string // removed by Close
}

// URLs returns where the system answers.
func (s *System) URLs() []*url.URL {
	if s.remote != nil {
		return s.remote
	}
	var urls []*url.URL
	for _, p := range s.Processes {
		urls = append(urls, p.URL)
	}
	return urls
}

// Client returns an admin's client of the first node.
func (s *System) Client() Client { return s.clientOf(s.URLs()[0]) }

func (s *System) clientOf(node *url.URL) Client {
	return Client{URL: node, Token: s.Token, Transport: s.transport}
}

func (s *System) urlOf(address string) *url.URL {
	if s.TLS != nil {
		return &url.URL{Scheme: "https", Host: address}
	}
	return &url.URL{Scheme: "http", Host: address}
}

// Start starts every process and waits until all are ready.
func (s *System) Start(ctx context.Context) error {
	for _, p := range s.Processes {
		if err := p.Start(); err != nil {
			return err
		}
	}
	for _, p := range s.Processes {
		if err := p.AwaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Err reports the processes that have ended.
func (s *System) Err() (err error) {
	for _, p := range s.Processes {
		err = errors.Join(err, p.Err())
	}
	return err
}

// Close kills the processes, and removes their files unless they are a kept data set.
func (s *System) Close() {
	for _, p := range s.Processes {
		p.Kill()
	}
	os.RemoveAll(s.scratch)
}

// CPU returns the processor time of all processes together.
func (s *System) CPU() (total time.Duration) {
	for _, p := range s.Processes {
		total += p.CPU()
	}
	return total
}

// Disk returns the size of all data directories together.
func (s *System) Disk() (total int64) {
	for _, p := range s.Processes {
		total += p.Disk()
	}
	return total
}

// WatchMemory samples memory until the returned function is called, which gives
// the most that any one process held.
func (s *System) WatchMemory() (stop func() uint64) {
	ctx, cancel := context.WithCancel(context.Background())
	peak := make(chan uint64)
	go func() {
		var most uint64
		for more := true; more; {
			more = Sleep(ctx, 250*time.Millisecond) == nil
			for _, p := range s.Processes {
				most = max(most, p.Memory())
			}
		}
		peak <- most
	}()
	return func() uint64 {
		cancel()
		return <-peak
	}
}

// AwaitQuiet waits, for limit at most, until background work such as compaction has died down.
func (s *System) AwaitQuiet(ctx context.Context, limit time.Duration) {
	window := min(max(limit/20, 100*time.Millisecond), 2*time.Second)
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		before := s.CPU()
		if Sleep(ctx, window) != nil || s.CPU()-before < window/4 {
			return
		}
	}
}

// Rest keeps a system's deferred work out of other systems' timed runs. A single
// process is paused, and does that work in its own next run. A cluster's nodes
// would take a pause for a failure of their peers, so they get time to finish.
func (s *System) Rest(ctx context.Context) {
	if len(s.Processes) == 1 {
		s.Processes[0].Pause()
	} else if len(s.Processes) > 1 {
		s.AwaitQuiet(ctx, 2*time.Second)
	}
}

// Wake undoes Rest.
func (s *System) Wake() {
	for _, p := range s.Processes {
		p.Resume()
	}
}
