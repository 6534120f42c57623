package resolve

import (
	"time"

	"github.com/slugring/slugring/kv"
)

// The times that add up to promise 5: an edit or delete shows on every node within maxStaleness of the end of a fault.
const (
	maxStaleness = 30 * time.Second

	// An entry is served for freshFor. One that is visited in the last
	// refreshWithin of that is refreshed in the background, so a hot link never waits.
	freshFor      second = 10
	refreshWithin second = 3
	// staleFor is how long an entry that kv could not confirm is served before kv is waited for again.
	staleFor second = 5

	// This does not compile if kv's part and the cache's together break the promise.
	_ = uint64(maxStaleness - kv.MaxStaleness - time.Duration(max(freshFor, staleFor))*time.Second)
)
