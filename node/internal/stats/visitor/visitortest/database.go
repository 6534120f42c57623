// Package visitortest writes small country databases for tests. It imports nothing of this module.
package visitortest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Record is a map in the MaxMind DB encoding.
type Record string

func text(s string) string { return string([]byte{0x40 | byte(len(s))}) + s }

// Flat returns a record with one field of text.
func Flat(field, value string) Record { return Record("\xe1" + text(field) + text(value)) }

// Nested returns a country in MaxMind's own layout.
func Nested(code string) Record { return Record("\xe1"+text("country")) + Flat("iso_code", code) }

// CountryDatabase returns the path of a database in which the IPv4 addresses
// below 128.0.0.0 have the low record, and the rest the high one.
func CountryDatabase(t testing.TB, low, high Record) string {
	t.Helper()
	const firstRecord = 1 + 16 // past the one node and the separator
	tree := []byte{0, 0, firstRecord, 0, 0, firstRecord + byte(len(low))}
	metadata := "\xe4" + text("node_count") + "\xc1\x01" + text("record_size") + "\xa1\x18" +
		text("ip_version") + "\xa1\x04" + text("binary_format_major_version") + "\xa1\x02"
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	if err := os.WriteFile(path, fmt.Append(append(tree, make([]byte, 16)...), low, high, "\xab\xcd\xefMaxMind.com", metadata), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
