package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/slugring/slugring/node/internal/transfer/storage"
)

const (
	namePrefix = "slugring-"
	nameTime   = "20060102T150405Z"
	// maxOffered bounds the backups that an error names.
	maxOffered = 10
)

var namePattern = regexp.MustCompile(`^` + namePrefix + `([0-9a-zA-Z]+)-([0-9]{8}T[0-9]{6}Z)(-empty)?\.backup$`)

// Name is that of a scheduled backup. It says all that pruning needs, so no old file has to be read.
type Name struct {
	Cluster string
	Began   time.Time // in whole seconds
	Empty   bool      // the cluster had no links
}

func (n Name) String() string {
	name := NamePrefix(n.Cluster) + n.Began.UTC().Format(nameTime)
	if n.Empty {
		name += "-empty"
	}
	return name + ".backup"
}

// In returns what Open takes for the backup.
func (n Name) In(location storage.Location) string {
	if folder, isFolder := location.(storage.Folder); isFolder {
		return filepath.Join(string(folder), n.String())
	}
	return location.String() + "/" + n.String()
}

// NamePrefix starts the names of one cluster's scheduled backups.
func NamePrefix(cluster string) string { return namePrefix + cluster + "-" }

func parseName(text string) (Name, bool) {
	found := namePattern.FindStringSubmatch(text)
	if found == nil {
		return Name{}, false
	}
	began, err := time.Parse(nameTime, found[2])
	return Name{Cluster: found[1], Began: began, Empty: found[3] != ""}, err == nil
}

// Stored is a scheduled backup that a location holds.
type Stored struct {
	Name
	Bytes int64
}

// List returns a cluster's scheduled backups, or with no cluster those of all, the newest first.
func List(ctx context.Context, location storage.Location, cluster string) (stored []Stored, err error) {
	prefix := namePrefix
	if cluster != "" {
		prefix = NamePrefix(cluster)
	}
	err = location.List(ctx, prefix, func(text string, size int64) {
		if name, ok := parseName(text); ok {
			stored = append(stored, Stored{name, size})
		}
	})
	slices.SortFunc(stored, func(a, b Stored) int {
		return cmp.Or(b.Began.Compare(a.Began), strings.Compare(a.String(), b.String()))
	})
	return stored, err
}

// offerNewest refuses a location that holds scheduled backups, and names the newest. It picks
// none itself: after a disaster the newest is often of the new cluster, or has the mistake in it.
func offerNewest(ctx context.Context, location storage.Location) error {
	stored, err := List(ctx, location, "")
	if err != nil || len(stored) == 0 {
		return err
	}
	offer := "name one of its backups. The newest of each cluster:"
	offered := map[Name]bool{}
	for _, backup := range stored {
		if series := (Name{Cluster: backup.Cluster, Empty: backup.Empty}); !offered[series] && len(offered) < maxOffered {
			offered[series] = true
			offer += fmt.Sprintf("\n    %s  (%s)", backup.In(location), humanize.IBytes(uint64(backup.Bytes)))
		}
	}
	return errors.New(offer)
}
