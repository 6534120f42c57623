package purge

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
)

// rig is a purger on a real store of one node, and its one step.
type rig struct {
	*Purger
	t      *testing.T
	erased []uint64
	fault  error
}

func newRig(t *testing.T) *rig {
	cluster, err := kv.Open(kv.Config{Dir: t.TempDir(), Partitions: 4, Level: kv.MaxLevel, Schema: link.Schema{}})
	r := &rig{Purger: New(cluster, nil), t: t}
	r.must(err)
	t.Cleanup(func() { _ = cluster.Close() })
	r.Add(r)
	for cluster.IndexLevel() < 2 {
		time.Sleep(time.Millisecond)
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Erase(_ context.Context, purged []link.Link) error {
	for _, l := range purged {
		if r.fault == nil {
			r.erased = append(r.erased, l.ID)
		}
	}
	return r.fault
}

func (r *rig) put(slug string, data []byte) kv.Value {
	value, err := r.store.Update(r.t.Context(), link.Name{Slug: slug}.Key(), func(kv.Value) ([]byte, error) { return data, nil })
	r.must(err)
	return value
}

func (r *rig) putLink(slug string, id uint64) link.Link {
	l := link.Link{Name: link.Name{Slug: slug}, ID: id, Options: link.Options{Destination: "https://example.com/", RedirectStatus: link.DefaultStatus}}
	l.Version = r.put(slug, l.Encode()).Version
	return l
}

func (r *rig) isPurged(slug string) bool {
	value, err := r.store.Read(r.t.Context(), link.Name{Slug: slug}.Key())
	r.must(err)
	l, _ := link.Decode(link.Name{}, value)
	return l.Purged
}

// finishAll runs the jobs as a node that has just started would, once their time has come. It returns how many are left.
func (r *rig) finishAll() (left int, _ error) {
	sweeper := &Sweeper{Purger: r.Purger}
	r.must(sweeper.finishJobs(r.t.Context()))
	for key := range sweeper.jobsSeen {
		sweeper.jobsSeen[key] = time.Now().Add(-leaveJobFor)
	}
	failure := sweeper.finishJobs(r.t.Context())
	page, err := r.store.Scan(r.t.Context(), kv.Query{Prefix: store.PurgeJobs.ListPrefix(""), Level: 2, Limit: 100})
	r.must(err)
	return len(page.Entries), failure
}

func TestAJobPurgesOnlyTheLinksThatHaveNotChanged(t *testing.T) {
	r := newRig(t)
	links := []link.Link{r.putLink("due", 1), r.putLink("edited", 2), r.putLink("retaken", 3), r.putLink("damaged", 4)}
	_, err := r.store.Create(t.Context(), r.newJobKey(links[0]), encodeJob(links))
	r.must(err)
	r.putLink("edited", 2)
	r.putLink("retaken", 5)
	r.put("damaged", []byte("\x01\x00"))

	left, err := r.finishAll()
	if slices.Sort(r.erased); left != 0 || err != nil || !slices.Equal(r.erased, []uint64{1, 3}) {
		t.Errorf("%d jobs are left, with %v, and %v were erased; want 1 and 3", left, err, r.erased)
	}
	if !r.isPurged("due") || r.isPurged("edited") || r.isPurged("retaken") || r.isPurged("damaged") {
		t.Error("the wrong links are tombstones")
	}
}

func TestAJobStaysUntilItsStepsHaveSucceeded(t *testing.T) {
	r := newRig(t)
	r.fault = kv.ErrUnavailable
	if err := r.Purge(t.Context(), r.putLink("due", 1)); !errors.Is(err, r.fault) || !r.isPurged("due") {
		t.Fatalf("the purge gave %v", err)
	}
	if left, err := r.finishAll(); left != 1 || !errors.Is(err, r.fault) {
		t.Fatalf("%d jobs are left, with %v", left, err)
	}
	r.fault = nil
	if left, err := r.finishAll(); left != 0 || err != nil || !slices.Equal(r.erased, []uint64{1}) {
		t.Errorf("%d jobs are left, with %v, and %v were erased", left, err, r.erased)
	}
}

func TestACleanupWhoseMarkerWasLostWaitsAsAfterARestore(t *testing.T) {
	r, runs := newRig(t), 0
	pass := func() {
		c := cleaner{
			Cleanup: Cleanup{Name: "test", AfterRestore: time.Hour, Run: func(context.Context, func() error) error { runs++; return nil }},
			sweeper: &Sweeper{Purger: r.Purger, LastRestore: func(context.Context) (Restore, error) { return Restore{}, nil }},
		}
		r.must(c.pass(t.Context()))
	}
	pass()
	pass()
	// A marker cannot be dropped, so one that names another restore stands for none.
	_, err := r.store.Update(t.Context(), store.Cleanups.Key("test"), func(kv.Value) ([]byte, error) { return []byte{9}, nil })
	r.must(err)
	if pass(); runs != 1 {
		t.Errorf("the cleanup ran %d times", runs)
	}
}
