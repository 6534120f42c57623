// Package clicks counts visits and answers questions about them. It imports
// kv, field and visitor, and knows a link only by its ID and slug.
//
// A visit passes through four places. No step loses or repeats it, since from
// the second on it is part of a running total that merges by maximum.
//
//  1. The journal, in memory, for about a second.
//  2. A pack: one tally with this node's counts of a quarter hour for a whole
//     group of links. A flush therefore costs at most one write for each group,
//     however many links were visited.
//  3. The link's own tallies, where the group's primary unpacks a pack once its
//     quarter is over.
//  4. The link's history, into which its tallies are compacted after a day.
//
// All of it goes by the time that a majority of the nodes agrees on.
package clicks

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/slugring/slugring/kv"
)

// A format starts the detail of every tally, and is also the lowest level at which it may be stored.
const (
	// format has a list for each dimension.
	format = 1
	// combinedFormat adds combinations of traits, unique visitors and the later dimensions.
	combinedFormat = 2
)

// LevelOf returns the lowest level of a cluster that may store a tally.
func LevelOf(tally kv.Tally) int {
	if len(tally.Detail) == 0 {
		return 1
	}
	return int(tally.Detail[0])
}

var errDamaged = errors.New("click counts are damaged, or of a newer format than this build reads")

// quarter numbers the quarter hours since 1970, and is a tally's bucket. Every
// time zone's days begin on one.
type quarter uint32

const (
	quarterHour    = 15 * time.Minute
	quartersPerDay = 96

	// Imported clicks have no date. Their bucket is one that no compaction reaches.
	importedBucket = math.MaxUint64
	importedOrigin = 1
)

func quarterOf(moment time.Time) quarter {
	return quarter(max(0, moment.Unix()) / int64(quarterHour/time.Second))
}

func (q quarter) start() time.Time {
	return time.Unix(int64(q)*int64(quarterHour/time.Second), 0).UTC()
}

// newOrigin is for a count that starts from zero, which needs an origin of its own. 0 marks a compacted tally.
func newOrigin() uint64 { return rand.Uint64() | 1 }

// group is the links whose IDs, which are random, share their top bits.
type group uint16

const (
	groupBits = 12
	groups    = 1 << groupBits

	groupKeyPrefix   = 'g'
	linkKeyPrefix    = 'c'
	summaryKeyPrefix = 't'
)

func groupOf(link uint64) group { return group(link >> (64 - groupBits)) }

func (g group) key() string {
	return string(binary.BigEndian.AppendUint16([]byte{groupKeyPrefix}, uint16(g)))
}

// IsPackKey reports whether a tally's key is that of packs. A copy of the cluster must take those first, as Read does.
func IsPackKey(key string) bool { return len(key) > 0 && key[0] == groupKeyPrefix }

// linkOf returns the link whose tallies have a key, if it is a link's.
func linkOf(key string) (link uint64, ok bool) {
	if len(key) != 9 || key[0] != linkKeyPrefix {
		return 0, false
	}
	return binary.BigEndian.Uint64([]byte(key[1:])), true
}

func linkKey(link uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte{linkKeyPrefix}, link))
}
