package linkfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/slugring/slugring/node/client"
)

// Fingerprint is a hash of each option in which two links with one slug and one
// destination can differ. It is small, so that a dry run can keep one for each row.
type Fingerprint []uint32

// options are the fields of a link that an edit can change, but for the destination.
var options = slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[client.Link]()), func(field reflect.StructField) bool {
	_, editable := reflect.TypeFor[client.Edit]().FieldByName(field.Name)
	return !editable && field.Name != "HasPassword" || field.Name == "Destination"
})

// FingerprintOf leaves out the order of the tags and the aliases.
func FingerprintOf(l client.Link) Fingerprint {
	l.Tags, l.Aliases = slices.Sorted(slices.Values(l.Tags)), slices.Sorted(slices.Values(l.Aliases))
	hashes, fields := make(Fingerprint, len(options)), reflect.ValueOf(l)
	for i, option := range options {
		text, _ := json.Marshal(fields.FieldByIndex(option.Index).Interface()) // the API's types always marshal
		hashes[i] = uint32(xxhash.Sum64(text))
	}
	return hashes
}

// Differences returns the JSON names of the options that differ.
func (f Fingerprint) Differences(other Fingerprint) (names []string) {
	for i, option := range options {
		if f[i] != other[i] {
			name, _, _ := strings.Cut(option.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}
