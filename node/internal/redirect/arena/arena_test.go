package arena

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// The arena is so small that its ring goes round and its buckets overflow.
func TestAKeyHasItsLastValueOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, last := New(rapid.Uint64Range(600, 4000).Draw(t, "size")), map[string][]byte{}
		for step := range 500 {
			key := strconv.Itoa(rapid.IntRange(0, 40).Draw(t, "key"))
			length := rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(0, 100), rapid.IntRange(0, 1200)).Draw(t, "length")
			last[key] = bytes.Repeat([]byte{byte(step)}, length)
			a.Set(key, last[key])
			if _, found := a.Get(nil, key); !found && length <= 100 {
				t.Fatalf("%s is gone as soon as it is set", key)
			}
			var held uint64
			for key, want := range last {
				if got, found := a.Get(nil, key); found {
					if held++; !bytes.Equal(got, want) {
						t.Fatalf("%s is %v, want %v", key, got, want)
					}
				}
			}
			if entries, _ := a.Size(); entries != held {
				t.Fatalf("%d entries are counted and %d found", entries, held)
			}
		}
	})
}

func TestKeysWithOneTagAreToldApart(t *testing.T) {
	a := New(1200) // one bucket
	a.Set("first", []byte("1"))
	_, hash := a.locate("first")
	for i := 0; ; i++ {
		twin := strconv.Itoa(i)
		if _, other := a.locate(twin); uint16(other) == uint16(hash) {
			if got, found := a.Get(nil, twin); found {
				t.Errorf("%s has another key's value %q", twin, got)
			}
			return
		}
	}
}

func TestUsualLinksFillMostOfIt(t *testing.T) {
	const size, entry = 4 << 20, 7 + 95
	a := New(size)
	for i := range 3 * size / entry {
		a.Set(fmt.Sprintf("%07d", i), make([]byte, entry-7))
	}
	if entries, bytes := a.Size(); entries*entry < size*8/10 || bytes > size {
		t.Errorf("%d entries of %d bytes take %d bytes of %d", entries, entry, bytes, size)
	}
}

func TestEntriesThatFitItStayWhileTheyAreRenewed(t *testing.T) {
	const size, entry, passes = 4 << 20, 7 + 87, 10
	const count = size * 8 / 10 / entry
	a, random, missing := New(size), rand.New(rand.NewPCG(1, 2)), 0
	for visit := range passes * count {
		key := fmt.Sprintf("%07d", visit)
		if visit >= count {
			key = fmt.Sprintf("%07d", random.IntN(count))
			if _, found := a.Get(nil, key); !found {
				missing++
			}
		}
		a.Set(key, make([]byte, entry-7))
	}
	if missing > (passes-1)*count*3/100 {
		t.Errorf("%d of %d visits missed", missing, (passes-1)*count)
	}
}

func TestTheIndexGrowsWithoutLosingEntries(t *testing.T) {
	const count = 5000
	a := New(16 << 20)
	for i := range count {
		a.Set(strconv.Itoa(i), []byte(strconv.Itoa(-i)))
	}
	found := 0
	for i := range count {
		if got, _ := a.Get(nil, strconv.Itoa(i)); string(got) == strconv.Itoa(-i) {
			found++
		}
	}
	if found < count*99/100 { // a doubling can leave one bucket as full as it was
		t.Errorf("%d of %d entries are left", found, count)
	}
}

func TestAnEntryThatIsSetOftenOutlivesTheRing(t *testing.T) {
	a := New(1 << 20)
	a.Set("hot", []byte("value"))
	for i := range 1000 {
		a.Set(strconv.Itoa(i), make([]byte, 10_000))
		if _, found := a.Get(nil, "hot"); !found {
			t.Fatalf("it is gone after %d others", i)
		}
		a.Set("hot", []byte("value"))
	}
}

func TestReadersNeverSeeHalfAValue(t *testing.T) {
	a := New(4000)
	var users sync.WaitGroup
	for user := range 4 {
		users.Go(func() {
			for i := range 20_000 {
				key := strconv.Itoa(i % 50)
				a.Set(key, bytes.Repeat([]byte{byte(user)}, 100))
				if got, found := a.Get(nil, key); found && bytes.Count(got, got[:1]) != 100 {
					t.Errorf("read %v", got)
					return
				}
			}
		})
	}
	users.Wait()
}

func TestAClearedArenaIsEmptyAndFillsAgain(t *testing.T) {
	a := New(4 << 20)
	for i := range 1000 {
		a.Set(strconv.Itoa(i), []byte("old"))
	}
	a.Clear()
	a.Set("7", []byte("new"))
	got, _ := a.Get(nil, "7")
	if entries, _ := a.Size(); entries != 1 || string(got) != "new" {
		t.Errorf("%d entries, and 7 is %q", entries, got)
	}
}

func TestTheEntriesOfALargeIndexAreEstimatedClosely(t *testing.T) {
	const entries = 300_000
	a := New(64 << 20)
	for i := range entries {
		a.Set(strconv.Itoa(i), nil)
	}
	if buckets := len(a.shards) * len(a.shards[0].buckets); buckets <= 2*sampledBuckets {
		t.Fatalf("%d buckets need no estimate", buckets)
	}
	if got, _ := a.Size(); got < entries*95/100 || got > entries*105/100 {
		t.Errorf("%d entries are estimated at %d", entries, got)
	}
}
