package client

import "time"

// Backups says how a cluster's scheduled backups go.
type Backups struct {
	To           string `json:"to"` // a folder, or s3://BUCKET/PREFIX
	EverySeconds int64  `json:"everySeconds"`
	Keep         int    `json:"keep"`
	// RunningOn names the node that is taking a backup now, if any.
	RunningOn string `json:"runningOn,omitempty"`
	// Last is the newest that was read back whole.
	Last *ScheduledBackup `json:"last,omitempty"`
	// LastFailure stays after later backups have succeeded. Failing means that none has.
	LastFailure *BackupFailure `json:"lastFailure,omitempty"`
	Failing     bool           `json:"failing"`
	// Overdue means that Last is older than one and a half intervals and ten minutes.
	Overdue bool `json:"overdue"`
}

// ScheduledBackup is one backup that a node took by itself.
type ScheduledBackup struct {
	File    string    `json:"file"` // as restore takes it
	Node    string    `json:"node"`
	BeganAt time.Time `json:"beganAt"`
	Seconds float64   `json:"seconds"`
	Bytes   int64     `json:"bytes"`
	Links   int       `json:"links"`
}

// BackupFailure is an attempt that made no backup, or could not delete an old one.
type BackupFailure struct {
	Node  string    `json:"node"`
	At    time.Time `json:"at"`
	Error string    `json:"error"`
}
