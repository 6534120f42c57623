// Package links is the data set of a benchmark: the slug of each numbered link,
// and the destination that it must redirect to. It imports nothing of the project.
package links

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
)

// slugStride is the longest generated slug.
const slugStride = 10

// Table holds slugs in one flat slice and computes destinations, so that ten
// million links take 100 MB and give the garbage collector nothing to scan.
type Table struct {
	slugs          []byte // slugStride bytes each, padded with zeros
	oneDestination bool
}

// New returns a table of count links whose slugs are yet to be Set.
func New(count int) *Table { return &Table{slugs: make([]byte, count*slugStride)} }

// Numbered returns a table for a server that makes no slugs of its own. They
// are in lower case because an nginx map ignores case.
func Numbered(count int) *Table {
	table := New(count)
	for i := range count {
		copy(table.slugs[i*slugStride:], NumberedSlug(uint64(i)))
	}
	return table
}

// NumberedSlug returns seven characters that differ for every number below
// 2^36, in no order.
func NumberedSlug(number uint64) string {
	const lowest, oddMultiplier = 36 * 36 * 36 * 36 * 36 * 36, 0x9e3779b97
	return strconv.FormatUint(lowest+number*oddMultiplier%(1<<36), 36)
}

// AllToFirst returns a table like Numbered in which every link has link 0's destination.
func AllToFirst(count int) *Table {
	table := Numbered(count)
	table.oneDestination = true
	return table
}

// Len returns the number of links.
func (t *Table) Len() int { return len(t.slugs) / slugStride }

// Set records link i's slug. Calls for different links may run at once.
func (t *Table) Set(i int, slug string) error {
	if slug == "" || len(slug) > slugStride {
		return fmt.Errorf("%q is not a generated slug of 1 to %d characters", slug, slugStride)
	}
	copy(t.slugs[i*slugStride:], slug)
	return nil
}

// Slug returns link i's slug. The bytes are the table's own.
func (t *Table) Slug(i int) []byte {
	return bytes.TrimRight(t.slugs[i*slugStride:][:slugStride], "\x00")
}

// Missing returns the links from first up to end whose slugs are not Set.
func (t *Table) Missing(first, end int) (numbers []int) {
	for i := first; i < end; i++ {
		if t.slugs[i*slugStride] == 0 {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// Complete reports whether every slug is Set.
func (t *Table) Complete() bool { return len(t.Missing(0, t.Len())) == 0 }

// AppendDestination appends link i's destination.
func (t *Table) AppendDestination(buf []byte, i int) []byte {
	if t.oneDestination {
		i = 0
	}
	return AppendDestination(buf, uint64(i))
}

// Save writes the slugs to a file for Open.
func (t *Table) Save(path string) error { return os.WriteFile(path, t.slugs, 0o600) }

// Open reads what Save wrote.
func Open(path string) (*Table, error) {
	slugs, err := os.ReadFile(path)
	return &Table{slugs: slugs}, err
}

// AppendDestination appends an 80-byte URL that no other number has. About half
// of it is noise, or a store's compression would flatter its size on disk.
func AppendDestination(buf []byte, number uint64) []byte {
	var noise [24]byte
	for i := 0; i < len(noise); i += 8 {
		number = splitMix(number)
		binary.BigEndian.PutUint64(noise[i:], number)
	}
	buf = hex.AppendEncode(append(buf, "https://example.com/"...), noise[:8])
	buf = hex.AppendEncode(append(buf, "/articles/"...), noise[8:16])
	return hex.AppendEncode(append(buf, "?utm_source="...), noise[16:19])
}

// Destination is AppendDestination as a string.
func Destination(number uint64) string { return string(AppendDestination(nil, number)) }

// splitMix is one step of SplitMix64, a permutation of the 64-bit numbers.
func splitMix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
