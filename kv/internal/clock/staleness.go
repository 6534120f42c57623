package clock

import "time"

// The times that bound how stale a read can be. Package kv exports them, and says how they add up.
const (
	RepairInterval = 3 * time.Second
	TrustedFor     = 15 * time.Second
	// ReportValidFor is how long a replica's report of its edits is relied on. It must stay below TrustedFor.
	ReportValidFor = 10 * time.Second
)
