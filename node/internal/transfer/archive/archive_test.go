package archive

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/slugring/slugring/kv"
)

type contents struct {
	entries []kv.Entry
	tallies []kv.Tally
}

func (c *contents) walk(visit kv.Visitor) (err error) {
	for _, entry := range c.entries {
		err = errors.Join(err, visit.Entry(entry))
	}
	for _, tally := range c.tallies {
		err = errors.Join(err, visit.Tally(tally))
	}
	return err
}

func (c *contents) file(t rapid.TB) []byte {
	var file bytes.Buffer
	if err := Write(&file, sampleOrigin(), c.walk); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func (c *contents) equal(other contents) bool {
	return slices.EqualFunc(c.entries, other.entries, func(a, b kv.Entry) bool {
		return a.Key == b.Key && a.Version == b.Version && bytes.Equal(a.Data, b.Data)
	}) && fmt.Sprint(c.tallies) == fmt.Sprint(other.tallies)
}

func read(file []byte) (got contents, origin Origin, err error) {
	origin, err = Read(bytes.NewReader(file), kv.Visitor{
		Entry: func(entry kv.Entry) error { got.entries = append(got.entries, entry); return nil },
		Tally: func(tally kv.Tally) error { got.tallies = append(got.tallies, tally); return nil },
	})
	return got, origin, err
}

func sampleOrigin() Origin {
	return Origin{Cluster: "4f1c", Began: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}
}

func sample() *contents {
	return &contents{
		entries: []kv.Entry{{Key: "a", Value: kv.Value{Version: 3, Data: []byte("first")}}, {Key: "b\x00", Value: kv.Value{Version: 1}}},
		tallies: []kv.Tally{{Key: "a", Bucket: 7, Origin: 1 << 63, Total: 12, Detail: []byte{1, 2}}},
	}
}

// largest has values at the size limit that do not compress, each after a nearly full block.
func largest() *contents {
	var c contents
	noise := rand.NewChaCha8([32]byte{})
	for i, size := range []int{blockBytes - 20, kv.MaxDataBytes, blockBytes - 20, kv.MaxDataBytes, 5} {
		data := make([]byte, size)
		_, _ = noise.Read(data)
		c.entries = append(c.entries, kv.Entry{Key: fmt.Sprint(i), Value: kv.Value{Version: 1, Data: data}})
	}
	return &c
}

func TestRecordsComeBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := contents{rapid.Make[[]kv.Entry]().Draw(t, "entries"), rapid.Make[[]kv.Tally]().Draw(t, "tallies")}
		got, origin, err := read(want.file(t))
		if err != nil || !want.equal(got) || origin != sampleOrigin() {
			t.Fatalf("read %v from %v, %v", got, origin, err)
		}
	})
}

func TestLargestValuesFit(t *testing.T) {
	want := largest()
	if got, _, err := read(want.file(t)); err != nil || !want.equal(got) {
		t.Fatalf("read %d entries, %v", len(got.entries), err)
	}
}

func TestFormat1StaysReadable(t *testing.T) {
	file, err := os.ReadFile("testdata/format1.backup")
	if err != nil {
		t.Fatal(err)
	}
	if got, origin, err := read(file); err != nil || !sample().equal(got) || origin != sampleOrigin() {
		t.Fatalf("read %v from %v, %v", got, origin, err)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	file := sample().file(t)
	for size := range file {
		if _, _, err := read(file[:size]); !errors.Is(err, ErrCutOff) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestEveryFlippedBitIsRefused(t *testing.T) {
	file := sample().file(t)
	for bit := range len(file) * 8 {
		damaged := bytes.Clone(file)
		damaged[bit/8] ^= 1 << (bit % 8)
		got, _, err := read(damaged)
		if err == nil || len(got.entries) > 0 && !sample().equal(got) {
			t.Errorf("bit %d: read %v, %v", bit, got, err)
		}
	}
}

// frames keeps each write apart, and Write makes one for each frame.
type frames [][]byte

func (f *frames) Write(frame []byte) (int, error) {
	*f = append(*f, bytes.Clone(frame))
	return len(frame), nil
}

func TestWholeFramesCannotBeMoved(t *testing.T) {
	var written frames
	if err := Write(&written, sampleOrigin(), largest().walk); err != nil || len(written) != 6 {
		t.Fatalf("wrote %d pieces, %v", len(written), err)
	}
	for _, order := range [][]int{{0, 1, 2, 4, 5}, {0, 1, 3, 2, 4, 5}, {0, 1, 2, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5, 5}} {
		var file []byte
		for _, i := range order {
			file = append(file, written[i]...)
		}
		if _, _, err := read(file); !errors.Is(err, ErrDamaged) {
			t.Errorf("order %v: %v", order, err)
		}
	}
}

func TestReaderLearnsWhyTheWalkFailed(t *testing.T) {
	var file bytes.Buffer
	err := Write(&file, sampleOrigin(), func(visit kv.Visitor) error {
		return errors.Join(sample().walk(visit), kv.ErrUnavailable)
	})
	if !errors.Is(err, kv.ErrUnavailable) {
		t.Errorf("Write: %v", err)
	}
	if _, _, err := read(file.Bytes()); !errors.Is(err, ErrAbandoned) || !strings.Contains(err.Error(), kv.ErrUnavailable.Error()) {
		t.Errorf("Read: %v", err)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"slug,destination\n":      "not a slugring backup",
		"1\n":                     "not a slugring backup",
		strings.Repeat("x", 9000): "not a slugring backup",
		"slugring backup 2\n":     "newer slugring",
	} {
		if _, _, err := read([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", file, err, want)
		}
	}
}

// FuzzRecords starts behind the checksums, which no mutation would pass.
func FuzzRecords(f *testing.F) {
	f.Add(appendTally(appendEntry(nil, sample().entries[0]), sample().tallies[0]))
	f.Add([]byte{recordEntry, 0xff, 0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, block []byte) {
		var again []byte
		err := visitRecords(block, kv.Visitor{
			Entry: func(entry kv.Entry) error { again = appendEntry(again, entry); return nil },
			Tally: func(tally kv.Tally) error { again = appendTally(again, tally); return nil },
		})
		if len(again) > len(block) || err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatalf("%d bytes gave %d bytes of records, %v", len(block), len(again), err)
		}
	})
}
