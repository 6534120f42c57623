package backup

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/clicks"
)

func TestClicksThatAreSettledDuringABackupAreInIt(t *testing.T) {
	var packKey string
	for first := byte(0); !clicks.IsPackKey(packKey); first++ {
		packKey = string([]byte{first, 0, 0})
	}
	const counts = "counts"
	for settleAt := range 5 {
		link, pack := kv.Tally{Key: "\x00link"}, kv.Tally{Key: packKey, Detail: []byte(counts)}
		reads := 0
		cluster := func(_ context.Context, visit kv.Visitor) (err error) {
			for _, tally := range []*kv.Tally{&link, &pack} {
				if reads == settleAt {
					link.Detail, pack.Detail = pack.Detail, nil
				}
				reads++
				err = errors.Join(err, visit.Tally(*tally))
			}
			return err
		}
		var saved []string
		err := Walk(t.Context(), cluster, kv.Visitor{Tally: func(tally kv.Tally) error {
			saved = append(saved, string(tally.Detail))
			return nil
		}})
		if err != nil || len(saved) != 2 || !slices.Contains(saved, counts) {
			t.Errorf("settled before read %d: saved %q, %v", settleAt, saved, err)
		}
	}
}

func TestASmallBodyCannotUnpackIntoALargePart(t *testing.T) {
	large := kv.Entry{Key: "a", Value: kv.Value{Data: make([]byte, kv.MaxDataBytes)}}
	for _, p := range []part{{entries: slices.Repeat([]kv.Entry{large}, 9)}, {tallies: make([]kv.Tally, maxPartRecords+1)}} {
		body, err := p.encode()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := decodePart(body); !refusal.Is(err, refusal.TooLarge) {
			t.Errorf("%d records in %d bytes: %v", p.records(), len(body), err)
		}
	}
	if _, err := decodePart([]byte("{}")); !refusal.Is(err, refusal.Invalid) {
		t.Errorf("JSON: %v", err)
	}
}

func TestTheCounterLearnsOfEachRestore(t *testing.T) {
	store, err := kv.Open(kv.Config{Dir: t.TempDir(), CacheBytes: 32 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	last, err := LastRestore(t.Context(), store)
	if err != nil || last != (clicks.Restore{}) {
		t.Fatalf("a new cluster: %+v, %v", last, err)
	}
	expect := func(step string, stepErr error, unfinished bool) {
		t.Helper()
		now, err := LastRestore(t.Context(), store)
		if err = errors.Join(stepErr, err); err != nil || now.Unfinished != unfinished || now.Version <= last.Version {
			t.Fatalf("%s: %+v after %+v, %v", step, now, last, err)
		}
		last = now
	}
	for _, id := range []string{"first", "merged"} {
		_, err = Begin(t.Context(), store, id, id == "merged")
		expect("begin "+id, err, true)
		_, err = Finish(t.Context(), store, id)
		expect("finish "+id, err, false)
	}
}
