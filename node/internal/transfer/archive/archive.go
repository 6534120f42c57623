// Package archive is the format of a backup file: a cluster's registers and
// tallies, compressed and checksummed, written and read in bounded memory. It
// imports only kv and field, and does not know what the records mean.
//
//	file  = "slugring backup 1\n" frame... end
//	frame = kind:1 length:4 payload checksum:32
//
// A checksum is the SHA-256 of every byte before it, earlier checksums aside.
// So no record is handed out before it is known to be sound, and frames cannot
// be dropped, repeated or swapped unnoticed.
package archive

import (
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
)

const (
	signature = "slugring backup "
	version   = "1"

	// blockBytes of records are compressed together.
	blockBytes = 256 << 10
	// maxFrameBytes leaves room for a block that the largest record overflows.
	maxFrameBytes = blockBytes + 2*kv.MaxDataBytes
)

// Kinds of frame.
const (
	frameOrigin  = 'O' // Origin, as JSON
	frameRecords = 'R' // records, deflated
	frameFailure = 'F' // why the writer gave up, as text
	frameEnd     = 'E' // empty
)

var (
	// ErrNotBackup means that the file is of another kind.
	ErrNotBackup = errors.New("not a slugring backup")
	// ErrCutOff means that the file stops before its last frame.
	ErrCutOff = errors.New("the backup is cut off")
	// ErrDamaged means that the file is not as it was written.
	ErrDamaged = errors.New("the backup is damaged")
	// ErrAbandoned means that the writer gave up. The error's text gives its reason.
	ErrAbandoned = errors.New("the backup could not be completed")
)

// Origin says where and when a backup began.
type Origin struct {
	Cluster string    `json:"cluster"`
	Began   time.Time `json:"began"`
	// Partial is nil unless the backup was taken while some partitions lacked a majority.
	Partial *Coverage `json:"partial,omitempty"`
}

// Coverage says how much of a cluster some of its copies hold.
type Coverage struct {
	Partitions int `json:"partitions"`
	Minority   int `json:"minority"` // partitions that may lack their newest writes
	Lost       int `json:"lost"`     // partitions with no whole copy
}
