package resolve

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
)

// peers is a store whose lookups a test can delay or fail.
type peers struct {
	mu       sync.Mutex
	value    kv.Value
	err      error
	delay    time.Duration // between reading the value and answering
	lookups  int
	fallback bool // no majority confirms the value

	own   kv.Value // set while the node is a replica that is caught up
	reads int

	quietSince time.Time // set while all the replicas report
}

func (p *peers) QuietSince(string) (time.Time, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.quietSince, !p.quietSince.IsZero()
}

func (p *peers) CaughtUp(string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.own.Version > 0
}

func (p *peers) Local(string) (kv.Value, bool, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reads++
	return p.own, p.own.Version > 0, false
}

func (p *peers) Lookup(context.Context, string, func(kv.Value) bool) (kv.Value, bool, error) {
	p.mu.Lock()
	value, err, delay := p.value, p.err, p.delay
	p.lookups++
	p.mu.Unlock()
	time.Sleep(delay)
	return value, err == nil && !p.fallback, err
}

func (p *peers) set(value kv.Value, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.value, p.err = value, err
}

func (p *peers) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lookups
}

func version(n uint64) kv.Value {
	return kv.Value{Version: n, Data: (&link.Link{Options: link.Options{Destination: fmt.Sprint("v", n)}}).Encode()}
}

func tombstone(n uint64) kv.Value {
	return kv.Value{Version: n, Data: (&link.Link{Deleted: true}).Encode()}
}

// expect resolves the slug "s". want is a destination, "deleted", "unknown" or "unavailable".
func expect(t *testing.T, r *Resolver, want string) {
	t.Helper()
	var got string
	var target Target
	switch found, err := r.Resolve(link.Name{Slug: "s"}, time.Now(), &target); {
	case errors.Is(err, kv.ErrUnavailable):
		got = "unavailable"
	case err != nil:
		got = err.Error()
	case !found:
		got = "unknown"
	case target.Deleted:
		got = "deleted"
	default:
		got = string(target.Destination)
	}
	if got != want {
		t.Errorf("resolved to %s, want %s", got, want)
	}
}

func scenario(t *testing.T, store *peers, script func(*testing.T, *Resolver)) {
	synctest.Test(t, func(t *testing.T) {
		r := New(store, 1<<20)
		go r.Run(t.Context())
		script(t, r)
	})
}

func TestConcurrentLookupsShareOneCall(t *testing.T) {
	store := &peers{value: version(1), delay: time.Second}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		var visits sync.WaitGroup
		for range 100 {
			visits.Go(func() { expect(t, r, "v1") })
		}
		visits.Wait()
		expect(t, r, "v1")
		if store.count() != 1 {
			t.Errorf("%d lookups", store.count())
		}
	})
}

func TestNoRequestTakesAbsenceFromAnEarlierCall(t *testing.T) {
	for want, before := range map[string]kv.Value{"unknown": {}, "deleted": tombstone(2)} {
		store := &peers{value: before, delay: time.Second}
		scenario(t, store, func(t *testing.T, r *Resolver) {
			go expect(t, r, want)
			synctest.Wait()
			store.set(version(3), nil)
			expect(t, r, "v3")
		})
	}
}

func TestMissesAreNotCached(t *testing.T) {
	store := &peers{}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		expect(t, r, "unknown")
		if stats := r.Stats(); stats.Entries != 0 {
			t.Errorf("a miss left %+v", stats)
		}
		store.set(version(1), nil)
		expect(t, r, "v1")
	})
}

func TestSlowFillLosesToAnEdit(t *testing.T) {
	for _, evicted := range []bool{false, true} {
		store := &peers{value: version(1), delay: time.Second}
		scenario(t, store, func(t *testing.T, r *Resolver) {
			var fill sync.WaitGroup
			fill.Go(func() { _, _ = r.Resolve(link.Name{Slug: "s"}, time.Now(), new(Target)) })
			synctest.Wait()
			store.set(version(2), nil)
			r.Changed(link.Name{Slug: "s"}.Key(), version(2))
			for i := 0; evicted && r.cache.get(link.Name{Slug: "s"}.Key(), new(Target)); i++ {
				r.cache.records.Set(fmt.Sprint("other", i), make([]byte, 10_000))
			}
			fill.Wait()
			expect(t, r, "v2")
		})
	}
}

func TestLaggingReplicaCannotUndoAChange(t *testing.T) {
	for want, notice := range map[string]kv.Value{"v2": version(2), "deleted": tombstone(2)} {
		scenario(t, &peers{value: version(1)}, func(t *testing.T, r *Resolver) {
			r.Changed(link.Name{Slug: "s"}.Key(), notice)
			expect(t, r, want)
			time.Sleep(time.Hour)
			expect(t, r, want)
		})
	}
}

func TestLateNoticeIsNotTakenForTheNewest(t *testing.T) {
	scenario(t, &peers{value: version(3)}, func(t *testing.T, r *Resolver) {
		r.Changed(link.Name{Slug: "s"}.Key(), version(2))
		expect(t, r, "v3")
		r.Changed(link.Name{Slug: "s"}.Key(), version(2))
		expect(t, r, "v3")
	})
}

func TestLostNoticeIsMadeGood(t *testing.T) {
	store := &peers{value: version(1)}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		expect(t, r, "v1")
		store.set(version(2), nil)
		time.Sleep(time.Duration(freshFor) * time.Second)
		expect(t, r, "v2")
	})
}

func TestHotLinkNeverWaits(t *testing.T) {
	store := &peers{value: version(1), delay: time.Second}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		expect(t, r, "v1")
		store.set(version(2), nil)
		for range 600 {
			time.Sleep(100 * time.Millisecond)
			if !r.Cached(link.Name{Slug: "s"}, time.Now(), new(Target)) {
				t.Fatal("a hot link went stale")
			}
		}
		expect(t, r, "v2")
		if store.count() > 10 {
			t.Errorf("%d lookups in a minute", store.count())
		}
		time.Sleep(store.delay)
	})
}

func TestCutOffNodeServesWhatItKnew(t *testing.T) {
	store := &peers{value: version(1)}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		expect(t, r, "v1")
		store.set(kv.Value{}, kv.ErrUnavailable)
		time.Sleep(time.Hour)
		expect(t, r, "v1")
		expect(t, r, "v1")
		if store.count() != 2 {
			t.Errorf("%d lookups: each visit waited for the cluster", store.count())
		}
		store.set(tombstone(2), nil)
		time.Sleep(time.Duration(staleFor) * time.Second)
		expect(t, r, "deleted")
		store.set(kv.Value{}, kv.ErrUnavailable)
		expect(t, r, "unavailable")
	})
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	const limit = 1 << 20
	r := New(&peers{value: kv.Value{Version: 1, Data: (&link.Link{Options: link.Options{Destination: strings.Repeat("x", 10_000)}}).Encode()}}, limit)
	for i := range 1000 {
		if _, err := r.Resolve(link.Name{Slug: fmt.Sprint("s", i)}, time.Now(), new(Target)); err != nil {
			t.Fatal(err)
		}
	}
	if stats := r.Stats(); stats.Bytes > limit || stats.Entries > limit/10_000 || stats.Entries == 0 || stats.Misses != 1000 {
		t.Errorf("got %+v", stats)
	}
}

func TestOwnCopyIsReadAgainOnlyAfterANoticeOrFallingBehind(t *testing.T) {
	store := &peers{own: version(1)}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		for range 10 {
			expect(t, r, "v1")
			time.Sleep(time.Minute)
		}
		if store.reads != 1 {
			t.Errorf("%d reads of a link that did not change", store.reads)
		}
		store.own = version(2)
		r.Changed(link.Name{Slug: "s"}.Key(), store.own)
		expect(t, r, "v2")

		store.own, store.value = kv.Value{}, tombstone(3)
		time.Sleep(time.Duration(freshFor) * time.Second)
		expect(t, r, "deleted")
	})
}

func TestAnothersCopyIsReadAgainOnlyAfterAnEditNearItOrSilence(t *testing.T) {
	store := &peers{value: version(1)}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		store.quietSince = time.Now()
		for range 10 {
			time.Sleep(time.Minute)
			expect(t, r, "v1")
		}
		if store.count() != 1 {
			t.Errorf("%d lookups of a link that did not change", store.count())
		}
		store.value, store.quietSince = version(2), time.Now() // in the very second of a renewal
		time.Sleep(time.Duration(freshFor) * time.Second)
		expect(t, r, "v2")

		store.value, store.quietSince = tombstone(3), time.Time{}
		time.Sleep(time.Duration(freshFor) * time.Second)
		expect(t, r, "deleted")
	})
}

func TestAnEditReportedDuringALookupOrAnOutageEndsItsEntry(t *testing.T) {
	for _, outage := range []bool{false, true} {
		store := &peers{value: version(1), delay: 2 * time.Second}
		scenario(t, store, func(t *testing.T, r *Resolver) {
			store.quietSince = time.Now().Add(time.Second)
			expect(t, r, "v1")
			if outage {
				store.set(kv.Value{}, kv.ErrUnavailable)
				time.Sleep(time.Minute)
				expect(t, r, "v1")
			}
			store.set(version(2), nil)
			time.Sleep(time.Duration(freshFor) * time.Second)
			expect(t, r, "v2")
		})
	}
}

func TestAValueThatNoMajorityConfirmedIsNotRenewed(t *testing.T) {
	store := &peers{value: version(1), fallback: true}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		store.quietSince = time.Now()
		time.Sleep(time.Minute)
		expect(t, r, "v1")
		store.set(tombstone(2), nil)
		time.Sleep(time.Duration(staleFor) * time.Second)
		expect(t, r, "deleted")
	})
}

func TestAVersionOfANewerFormatEndsTheCachedOne(t *testing.T) {
	store := &peers{own: version(1)}
	scenario(t, store, func(t *testing.T, r *Resolver) {
		expect(t, r, "v1")
		store.own = version(2)
		store.own.Data[0]++
		r.Changed(link.Name{Slug: "s"}.Key(), store.own)
		if _, err := r.Resolve(link.Name{Slug: "s"}, time.Now(), new(Target)); !errors.Is(err, link.ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	})
}

func TestADestinationComesBackWhateverItOpensWith(t *testing.T) {
	var got Target // used again, as a handler's is
	for _, destination := range []string{
		"https://www.example.com/", "https://www.", "https://wwwexample.com", "https://example.com/https://www.",
		"http://www.example.com", "HTTPS://WWW.example.com", "mailto:a@example.com", "http", "",
	} {
		l := link.Link{ID: 1, Options: link.Options{Destination: destination}}
		r := New(&peers{value: kv.Value{Version: 1, Data: l.Encode()}}, 1<<20)
		for _, source := range []string{"store", "cache"} {
			if _, err := r.Resolve(link.Name{Slug: "s"}, time.Now(), &got); err != nil || string(got.Destination) != destination {
				t.Errorf("%q came from the %s as %q: %v", destination, source, got.Destination, err)
			}
		}
	}
}

func TestEveryFieldComesBackFromTheCache(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	for i, status := range link.RedirectStatuses() {
		l := link.Link{
			ID:      1<<63 + uint64(i),
			Options: link.Options{Destination: strings.Repeat("x", 1+i*10_000), RedirectStatus: status, ForwardQuery: i%2 == 0, ExpiresAt: now.Add(time.Duration(i) * time.Hour)},
		}
		r := New(&peers{value: kv.Value{Version: 1 << (20 * i), Data: l.Encode()}}, 1<<20)
		var got Target
		if _, err := r.Resolve(link.Name{Slug: "s"}, now, new(Target)); err != nil || !r.Cached(link.Name{Slug: "s"}, now, &got) {
			t.Fatalf("not cached: %v", err)
		}
		if got.ID != l.ID || string(got.Destination) != l.Destination || int(got.Status) != status || got.Deleted ||
			got.ForwardQuery != l.ForwardQuery || got.Lifetime(now, 9*time.Hour) != time.Duration(i)*time.Hour {
			t.Errorf("link %d came back as %.300v", i, fmt.Sprintf("%+v", got))
		}
	}
}
