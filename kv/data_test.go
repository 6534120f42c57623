package kv

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func (s *script) wantTallies(name, key string, want ...Tally) {
	s.t.Helper()
	got, err := s.node(name).Tallies(s.ctx, key)
	if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func TestTalliesKeepTheMaximumAndAreCompactedOnce(t *testing.T) {
	running(t, "abcd", 0, func(s *script) {
		first, second, late := Tally{"key", 1, 7, 5, []byte("x")}, Tally{"key", 2, 8, 3, []byte("y")}, Tally{"key", math.MaxUint64, 7, 1, nil}
		for _, batch := range [][]Tally{{first, second, late}, {first}, {{"key", 1, 7, 4, []byte("stale")}, {"key2", 1, 7, 9, nil}}} {
			if failed := s.node("a").AddTallies(s.ctx, batch); failed != nil {
				s.t.Fatal(failed)
			}
		}
		s.wantTallies("b", "key", first, second, late)
		for range 2 {
			for _, m := range s.machines {
				s.must(m.life.Fold(s.ctx, 5, func(old []Tally) (detail []byte) {
					for _, t := range old {
						detail = append(detail, t.Detail...)
					}
					return detail
				}, func() error { return nil }))
			}
			s.node("c").AddTallies(s.ctx, []Tally{first}) // a late retry
			s.wantTallies("d", "key", Tally{"key", 5, 0, 8, []byte("xy")}, late)
		}
		s.wantTallies("d", "key2", Tally{"key2", 1, 7, 9, nil})
		s.add("e")
		s.awaitMembers("abcde")
		s.wantTallies("e", "key", Tally{"key", 5, 0, 8, []byte("xy")}, late)
		if failed := s.node("a").AddTallies(s.ctx, []Tally{first, {Key: strings.Repeat("k", MaxKeyBytes+1), Origin: 1}}); !slices.Equal(failed, []int{1}) {
			s.t.Errorf("failed: %v", failed)
		}
	})
}

func TestScanPagesFiltersAndHidesWhatAStaleNodeLists(t *testing.T) {
	scripted(t, "abcd", "", func(s *script) {
		want := map[string]string{}
		for i := range 60 {
			key := fmt.Sprint("key", i)
			want[key] = fmt.Sprint("term", i%7)
			s.create("a", key, want[key])
		}
		s.only("abc")
		for i := range 20 {
			key := fmt.Sprint("key", i)
			delete(want, key)
			_, err := s.node("b").Update(s.ctx, key, func(Value) ([]byte, error) { return nil, nil })
			s.must(err)
		}
		s.only("abcd")
		if got := scanAll(s.t, s.node("d").Store, Query{Limit: 7}); !maps.Equal(got, want) {
			s.t.Errorf("got %v, want %v", got, want)
		}
		got := scanAll(s.t, s.node("c").Store, Query{Prefix: "term3", Filter: []byte("key3"), Limit: 1})
		if !maps.Equal(got, map[string]string{"key31": "term3", "key38": "term3"}) {
			s.t.Errorf("got %v", got)
		}
		s.only("ab")
		if _, err := s.node("a").Scan(s.ctx, Query{Limit: 1}); !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("a scan that misses partitions: %v", err)
		}
	})
}

func TestAQuietNodeFlushesItsFullLogsInTimeButNotAtOnce(t *testing.T) {
	slow(t)
	running(t, "abc", 0, func(s *script) {
		for i := range 10 { // a log's worth, and too little for Pebble to flush by itself
			s.create("a", fmt.Sprint("key", i), string(bytes.Repeat([]byte{'x'}, 40_000)))
		}
		flushed := func() bool { return s.node("a").disk.Metrics().Flush.Count > 0 }
		time.Sleep(time.Minute) // simulated
		if flushed() {
			s.t.Error("flushed within a minute")
		}
		s.await("a flush", 10*time.Minute, flushed)
	})
}

func TestWalkAndTransferGoPageByPage(t *testing.T) {
	inWorld(t, 1, func(w *world) {
		w.expect, w.partitions = 3, 1
		s := &script{world: w, ctx: w.t.Context()}
		for _, name := range "abc" {
			w.add(string(name))
		}
		s.awaitMembers("abc")
		want := map[string]int{}
		for i := range 30 {
			s.only([]string{"ab", "bc", "ac"}[i%3]) // no replica has it all
			key, data := fmt.Sprint("key", i), bytes.Repeat([]byte{1}, 40_000)
			writer := s.node([]string{"a", "b", "c"}[i%3])
			_, err := writer.Claim(s.ctx, key, append([]byte(key), data...))
			s.must(err)
			writer.AddTallies(s.ctx, []Tally{{"clicks", uint64(i), 1, 1, data}})
			want[key], want["clicks"] = 1, i+1
		}
		s.only("ab")
		got := map[string]int{}
		s.must(s.node("a").Walk(s.ctx, Visitor{
			Entry: func(entry Entry) error { got[entry.Key]++; return nil },
			Tally: func(tally Tally) error { got[tally.Key]++; return nil },
		}))
		if tallies, err := s.node("b").Tallies(s.ctx, "clicks"); !maps.Equal(got, want) || len(tallies) != 30 {
			s.t.Errorf("walked %v; read %d tallies, %v", got, len(tallies), err)
		}
		s.only("a")
		if err := s.node("a").Walk(s.ctx, Visitor{}); !errors.Is(err, ErrUnavailable) {
			s.t.Errorf("a walk without a majority: %v", err)
		}
		s.only("abc")
		s.await("repair", 30*time.Second, func() bool {
			return !slices.ContainsFunc(s.machines, func(m *machine) bool { return m.life.disk.Summary(0).Records != 60 })
		})
	})
}

func TestSalvageReadsASurvivorAndSaysWhatMayBeMissing(t *testing.T) {
	slow(t)
	t.Parallel()
	stores, configs := foundOverSockets(t, 3)
	if _, err := stores[0].Create(t.Context(), "key", []byte("link")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a copy on the survivor", func() bool { return stores[2].Metrics().Count == 1 })
	for _, store := range stores {
		store.Close()
	}
	for dirs, minority := range map[int]int{1: 64, 2: 0} {
		var entries []Entry
		salvaged, err := Salvage(t.Context(), []string{configs[2].Dir, configs[1].Dir}[:dirs], Visitor{Entry: func(entry Entry) error {
			entries = append(entries, entry)
			return nil
		}})
		if err != nil || salvaged.Minority != minority || salvaged.Lost != 0 || !reflect.DeepEqual(entries, []Entry{{"key", Value{1, []byte("link")}}}) {
			t.Errorf("from %d: %+v, %v, %v", dirs, salvaged, entries, err)
		}
	}
	if _, err := Salvage(t.Context(), []string{t.TempDir()}, Visitor{}); err == nil || !strings.Contains(err.Error(), "not a slugring data directory") {
		t.Errorf("an empty folder: %v", err)
	}
}

type shrinkingDisk struct {
	vfs.FS
	free *atomic.Uint64
}

func (d shrinkingDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load()}, nil
}

func TestBelowTheFloorWritesAreRefusedAndReadsGoOn(t *testing.T) {
	slowInParallel(t)
	var free atomic.Uint64
	free.Store(2 << 20)
	store := mustOpen(t, Config{Dir: t.TempDir(), FS: shrinkingDisk{vfs.Default, &free}, MinFreeBytes: 1 << 20, Partitions: 8})
	if _, err := store.Claim(t.Context(), "key", []byte("link")); err != nil {
		t.Fatal(err)
	}
	free.Store(1 << 19)
	eventually(t, "the floor is noticed", func() bool { return store.Metrics().DiskLow })
	if _, err := store.Create(t.Context(), "more", nil); !errors.Is(err, ErrDiskFull) {
		t.Errorf("a create below the floor: %v", err)
	}
	mustRead(t, store, "key", "link")
	free.Store(2 << 20)
	eventually(t, "writes resume", func() bool { _, err := store.Create(t.Context(), "more", nil); return err == nil })
	if _, err := store.Create(t.Context(), "big", make([]byte, MaxDataBytes+1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestACompactedTallyLargerThanAPageIsReadOnce(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.node("a").AddTallies(s.ctx, []Tally{{"key", 5, 0, 9, make([]byte, 700<<10)}, {"key", 6, 1, 1, nil}})
		if tallies, err := s.node("b").Tallies(s.ctx, "key"); err != nil || len(tallies) != 2 {
			s.t.Errorf("%d tallies, %v", len(tallies), err)
		}
	})
}

func TestACallOfManyTalliesOutlivesAPowerCutWhole(t *testing.T) {
	scripted(t, "a", "", func(s *script) {
		tallies := make([]Tally, 100)
		for i := range tallies {
			tallies[i] = Tally{Key: "key", Bucket: uint64(i), Origin: 1, Total: 7}
		}
		if failed := s.node("a").AddTallies(s.ctx, tallies); len(failed) > 0 {
			s.t.Fatalf("tallies %v failed", failed)
		}
		s.powerCut("a")
		s.wantTallies("a", "key", tallies...)
	})
}
