package webhook

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/stats/visitor"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newOutbox(t *testing.T, files vfs.FS, dir string, queueBytes int64) *outbox {
	store, err := kv.Open(kv.Config{Dir: dir, FS: files, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	opened, err := openOutbox(store, queueBytes)
	must(t, err)
	return opened
}

func event(number int) batch {
	return batch{kind: openChanges, queued: time.Now(), events: 1, payload: fmt.Appendf(nil, `{"id":"%d","data":"%0300d"}`, number, 0)}
}

// next returns the IDs of the events in the next delivery.
func next(t *testing.T, q *queue) (batches []stored, ids []string) {
	batches, err := q.next(parallelClicks)
	must(t, err)
	for i := range batches {
		body, err := batches[i].body()
		var delivery client.Delivery
		must(t, err)
		must(t, json.Unmarshal(body, &delivery))
		for _, event := range delivery.Events {
			ids = append(ids, event.ID)
		}
	}
	return batches, ids
}

func TestAPowerCutLosesNoEventAndChangesNoDelivery(t *testing.T) {
	const events = 1000
	files, dir, name := vfs.NewCrashableMem(), t.TempDir(), queueName{"hook", changeLane}
	before, log := newOutbox(t, files, dir, DefaultQueueBytes), changeLog{writing: make(chan struct{}, 1)}
	must(t, log.append(before, []string{"hook"}, event(0)))
	_, attempted := next(t, before.queue(name))
	var requests sync.WaitGroup
	for i := 1; i < events; i++ {
		requests.Go(func() {
			if err := log.append(before, []string{"hook", "other"}, event(i)); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()

	q := newOutbox(t, files.CrashClone(vfs.CrashCloneCfg{}), dir, DefaultQueueBytes).queue(name)
	if _, repeated := next(t, q); fmt.Sprint(repeated) != fmt.Sprint(attempted) || q.currentStatus().Backlog != events {
		t.Fatalf("%v was attempted, and %v is repeated, of %d events", attempted, repeated, q.currentStatus().Backlog)
	}
	seen, deliveries := map[string]bool{}, 0
	for batches, ids := next(t, q); len(batches) > 0; batches, ids = next(t, q) {
		for _, id := range ids {
			seen[id] = true
		}
		_, err := q.remove(batches)
		must(t, err)
		deliveries++
	}
	if len(seen) != events || deliveries > 20 || q.bytes != 0 || q.currentStatus().Backlog != 0 {
		t.Errorf("%d deliveries held %d events, and left %d bytes and %+v", deliveries, len(seen), q.bytes, q.currentStatus())
	}
}

func TestAFullQueueDropsNewEventsAndLeavesTheOtherLaneAlone(t *testing.T) {
	o := newOutbox(t, vfs.NewMem(), t.TempDir(), 10_000)
	full, other := queueName{"hook", clickLane}, queueName{"hook", changeLane}
	for i := range 100 {
		must(t, o.write(map[queueName][]batch{full: {event(i)}}))
	}
	must(t, o.write(map[queueName][]batch{other: {event(0)}}))
	status := o.queue(full).currentStatus()
	if _, ids := next(t, o.queue(full)); o.queue(full).bytes > 10_000 || status.Backlog+status.Dropped != 100 || status.Dropped < 60 || ids[0] != "0" {
		t.Errorf("the queue is %+v, and holds %v", status, ids)
	}
	if status := o.queue(other).currentStatus(); status.Backlog != 1 {
		t.Errorf("the other lane is %+v", status)
	}
}

func TestTheClickBufferIsBounded(t *testing.T) {
	var s Service
	const clicks = 30_000
	click := Click{Name: "a", Destination: make([]byte, 1000), Query: make([]byte, 5000)}
	for range clicks {
		s.Clicked(click)
	}
	batches, counted := s.clicks.take()
	size := 0
	for _, b := range batches {
		size, counted = size+len(b.payload), counted+b.events
	}
	if size > 32<<20 || counted != clicks || len(batches) != maxBufferedBatches {
		t.Errorf("%d batches of %d bytes account for %d clicks", len(batches), size, counted)
	}
}

func TestAnyBytesOfAClickBecomeTheJSONThatTheLibraryWouldRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", `"`, `\`, "\x00", "\x1f", "\x7f", "é", "\u2028", "🍕", "\xff", "\xe2\x82", "</script>"}
	for range 500 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		var s Service
		s.Clicked(Click{Name: "brand.example:x", Query: []byte(text), Traits: visitor.AppendTrait(nil, visitor.Medium, []byte("mail"))})
		body, err := s.clicks.batches[0].body()
		var got struct {
			Events []struct{ Data client.ClickEvent }
		}
		must(t, err)
		must(t, json.Unmarshal(body, &got))
		if want := (client.ClickEvent{Domain: "brand.example", Slug: "x", Query: string([]rune(text)), Medium: "mail"}); got.Events[0].Data != want {
			t.Fatalf("%q became %s", text, body)
		}
	}
}

func TestRetriesBackOffAndGoOnForADay(t *testing.T) {
	attempts, longestInFirstMinute := 0, time.Duration(0)
	for outage := time.Duration(0); outage < retryFor; attempts++ {
		wait := pause(outage, 0)
		if outage < time.Minute {
			longestInFirstMinute = max(longestInFirstMinute, wait)
		}
		outage += wait
	}
	if attempts < 150 || attempts > 200 || longestInFirstMinute > 20*time.Second || pause(0, time.Minute) != time.Minute || pause(0, time.Hour) != maxPause {
		t.Errorf("%d attempts, up to %v apart in the first minute", attempts, longestInFirstMinute)
	}
}

// BenchmarkClickEvent is what a click's event costs from the redirect to its signed body, without the disk and the network.
func BenchmarkClickEvent(b *testing.B) {
	s, webhook := &Service{}, &record{Secret: newSecret()}
	click := Click{At: time.Now(), Name: "abcdefg", Traits: visitor.AppendTrait(nil, visitor.Agent, []byte{1, 9}), Destination: []byte("https://example.com/" + strings.Repeat("a", 40))}
	for i := 1; b.Loop(); i++ {
		if s.Clicked(click); i%maxClicksAtOnce == 0 {
			batches, _ := s.clicks.take()
			body, err := batches[0].body()
			must(b, err)
			must(b, s.sign(map[string][]string{}, webhook, body))
		}
	}
}
