package metrics

import (
	"time"

	"github.com/slugring/slugring/node/internal/stats/viral"
)

// Clicks is the node's click counter.
type Clicks interface {
	Backlog() (unsent, dropped uint64)
	ClockError() time.Duration
}

// Alerts is the node's sender of viral alerts.
type Alerts interface{ Stats() viral.Stats }

func (c collector) clickSamples() []sample {
	unsent, dropped := c.Clicks.Backlog()
	samples := []sample{
		gauge("click_totals_unsent", "Click totals that the last flush could not deliver.", unsent),
		counter("clicks_dropped_total", "Visits left uncounted: memory was full, or their time was already compacted.", dropped),
		gauge("clock_error_seconds", "How far this node's clock is ahead of the majority's; 0 within a minute.", int64(c.Clicks.ClockError().Seconds())),
	}
	alerts := c.Alerts.Stats()
	return append(samples,
		counter("viral_alerts_sent_total", "Viral alerts that the webhook accepted.", alerts.Sent),
		counter("viral_alerts_lost_total", "Viral alerts that were refused, or could not be queued or recorded.", alerts.Lost),
		gauge("viral_alerts_waiting", "Viral alerts that are queued or being sent.", alerts.Waiting),
		counter("viral_overflows_total", "Minutes in which more links were visited than could be watched.", alerts.Overflows),
	)
}
