package api

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Fingerprint is a hash of each field in which two links with one slug and one
// destination can differ. It is small, so that a dry run can keep one for each row.
type Fingerprint [5]uint32

// Fingerprint leaves out the creation date and the order of the tags.
func (l Link) Fingerprint() (hashes Fingerprint) {
	var expiry string
	if l.ExpiresAt != nil {
		expiry = strconv.FormatInt(l.ExpiresAt.UnixMicro(), 10)
	}
	tags := strings.Join(slices.Sorted(slices.Values(l.Tags)), ",")
	for i, text := range [len(hashes)]string{l.Title, tags, expiry, strconv.Itoa(l.RedirectStatus), strconv.FormatBool(l.ForwardQuery)} {
		hashes[i] = uint32(xxhash.Sum64String(text))
	}
	return hashes
}

// Differences returns the JSON names of the fields that differ.
func (f Fingerprint) Differences(other Fingerprint) (fields []string) {
	for i, name := range [len(f)]string{"title", "tags", "expiresAt", "redirectStatus", "forwardQuery"} {
		if f[i] != other[i] {
			fields = append(fields, name)
		}
	}
	return fields
}
