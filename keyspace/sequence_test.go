package keyspace

import (
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func testKey() []byte { return []byte("a key of thirty-two bytes, fixed") }

type fataler interface{ Fatal(...any) }

// testNode is a lane and its disk.
type testNode struct {
	*Sequence
	alphabet Alphabet
	lane     uint16
	disk     []byte
	saves    int
	// A failed save may or may not have reached the disk.
	failBefore, failAfter bool
}

func (n *testNode) start(t fataler, length int) *testNode {
	var err error
	n.Sequence, err = NewSequence(Config{
		Key: testKey(), Alphabet: n.alphabet, Lane: n.lane, Length: length, Saved: n.disk, Save: n.save,
	})
	if err != nil {
		t.Fatal(err)
	}
	return n
}

var errDisk = errors.New("disk fault")

func (n *testNode) save(position []byte) error {
	if !n.failBefore {
		n.disk = position
		n.saves++
	}
	if n.failBefore || n.failAfter {
		return errDisk
	}
	return nil
}

func (n *testNode) draw(t fataler) string {
	slug, err := n.Next()
	if err != nil {
		t.Fatal(err)
	}
	return slug
}

func TestLanesNeverCollide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alphabet := rapid.SampledFrom([]Alphabet{Base62, Base57}).Draw(t, "alphabet")
		digits, _ := alphabet.digits()
		length := rapid.OneOf(rapid.Just(MinLength), rapid.IntRange(MinLength, MaxLength))
		var nodes []*testNode
		for _, lane := range rapid.SliceOfNDistinct(rapid.Uint16(), 1, 4, rapid.ID).Draw(t, "lanes") {
			nodes = append(nodes, (&testNode{alphabet: alphabet, lane: lane}).start(t, length.Draw(t, "length")))
		}
		pick := func(t *rapid.T) *testNode { return nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, "node")] }
		issued := map[string]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"restart": func(t *rapid.T) { pick(t).start(t, length.Draw(t, "length")) },
			"break or mend the disk": func(t *rapid.T) {
				node, fault := pick(t), rapid.IntRange(0, 5).Draw(t, "fault")
				node.failBefore, node.failAfter = fault == 4, fault == 5
			},
			"draw": func(t *rapid.T) {
				node := pick(t)
				for range rapid.IntRange(1, 400).Draw(t, "count") {
					slug, err := node.Next()
					if errors.Is(err, errDisk) {
						continue
					}
					if err != nil || issued[slug] || len(slug) < MinLength+node.shortest || strings.Trim(slug, digits) != "" {
						t.Fatalf("drew %q, %v; issued before: %v", slug, err, issued[slug])
					}
					issued[slug] = true
				}
			},
		})
	})
}

func TestALaneGrowsWhenItsLengthIsUsedUp(t *testing.T) {
	for alphabet, capacity := range map[Alphabet]int{Base62: 225, Base57: 161} {
		node := &testNode{alphabet: alphabet, lane: math.MaxUint16}
		for i := range capacity {
			// A restart before every slug wastes none of so short a length.
			if slug := node.start(t, 4).draw(t); len(slug) != 4 {
				t.Fatalf("%s: slug %d is %q", alphabet, i, slug)
			}
		}
		if slug := node.draw(t); len(slug) != 5 {
			t.Errorf("%s: after %d slugs came %q", alphabet, capacity, slug)
		}
	}
}

func TestLengthFollowsTheSettingBothWays(t *testing.T) {
	node := &testNode{alphabet: Base62}
	for _, length := range []int{7, 10, 5, 7, 4} {
		if slug := node.start(t, length).draw(t); len(slug) != length {
			t.Errorf("at length %d drew %q", length, slug)
		}
	}
}

func TestStridesAreFewAndSkipLittle(t *testing.T) {
	const drawn = 100_000
	node := (&testNode{alphabet: Base62}).start(t, 7)
	for range drawn {
		node.draw(t)
	}
	if node.saves > 15 {
		t.Errorf("%d saves for %d slugs", node.saves, drawn)
	}
	for range 100 {
		node.start(t, 7).draw(t)
	}
	if used := node.next[7-MinLength]; used > drawn+longestStride+100*firstStride {
		t.Errorf("%d slugs and 100 restarts used %d counters", drawn, used)
	}
}

func TestConcurrentDrawsAreDistinct(t *testing.T) {
	node := (&testNode{alphabet: Base62}).start(t, 4)
	var issued sync.Map
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 2000 {
				slug, err := node.Next()
				if _, twice := issued.LoadOrStore(slug, true); twice || err != nil {
					t.Errorf("drew %q, %v; issued before: %v", slug, err, twice)
				}
			}
		})
	}
	group.Wait()
}

func TestAUsedUpLaneSaysSo(t *testing.T) {
	node := (&testNode{alphabet: Base62, lane: math.MaxUint16}).start(t, MaxLength)
	last := node.capacity
	last[lengths-1]--
	node.disk = last.encode()
	node.start(t, MinLength).draw(t)
	if slug, err := node.Next(); err == nil {
		t.Errorf("drew %q past the end", slug)
	}
}

// A cluster that upgrades must go on in the same permutation, or it would issue its slugs again.
func TestSlugsAndSavedPositionsStayAsReleased(t *testing.T) {
	saved := append([]byte{1}, make([]byte, 56)...)
	saved[1+8*3+7] = 200 // the mark of length 7
	for alphabet, want := range map[Alphabet]string{Base62: "v6Tre4g", Base57: "haVtHo5"} {
		node := &testNode{alphabet: alphabet, lane: 3, disk: saved}
		if got := node.start(t, 7).draw(t); got != want {
			t.Errorf("%s: drew %q, want %q", alphabet, got, want)
		}
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"unknown alphabet": func(c *Config) { c.Alphabet = "base64" },
		"length 3":         func(c *Config) { c.Length = 3 },
		"length 11":        func(c *Config) { c.Length = 11 },
		"slug key":         func(c *Config) { c.Key = nil },
		"Save":             func(c *Config) { c.Save = nil },
		"newer build":      func(c *Config) { c.Saved = []byte{2} },
		"damaged":          func(c *Config) { c.Saved = []byte{1, 0} },
	} {
		config := Config{Key: testKey(), Alphabet: Base62, Length: 7, Save: new(testNode).save}
		spoil(&config)
		if _, err := NewSequence(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	node := (&testNode{alphabet: Base62}).start(b, 7)
	b.ReportAllocs()
	for b.Loop() {
		node.draw(b)
	}
}
