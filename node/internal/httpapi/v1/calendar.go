package v1

import (
	"time"

	"github.com/slugring/slugring/node/internal/stats/clicks"
)

// interval is the step of a series, by the clocks of the viewer's zone.
type interval string

const (
	hour  interval = "hour"
	day   interval = "day"
	week  interval = "week" // from Monday
	month interval = "month"
)

// around returns the interval that a moment lies in, in the moment's zone.
func (i interval) around(moment time.Time) (start, end time.Time) {
	zone := moment.Location()
	y, m, d := moment.Date()
	switch i {
	case day:
		return startOfDay(y, m, d, zone), startOfDay(y, m, d+1, zone)
	case week:
		monday := d - int(moment.Weekday()+6)%7
		return startOfDay(y, m, monday, zone), startOfDay(y, m, monday+7, zone)
	case month:
		return startOfDay(y, m, 1, zone), startOfDay(y, m+1, 1, zone)
	}
	return nearestHour(moment, -clicks.Resolution), nearestHour(moment.Add(clicks.Resolution), clicks.Resolution)
}

// nearestHour steps until the clock shows a full hour, which after a change of
// clocks by 30 minutes is not an hour from the last.
func nearestHour(moment time.Time, step time.Duration) time.Time {
	moment = moment.Truncate(clicks.Resolution)
	for time.Duration(moment.Minute())*time.Minute >= clicks.Resolution {
		moment = moment.Add(step)
	}
	return moment
}

// startOfDay returns the first quarter hour that has the date or a later one.
// Where clocks change at midnight, time.Date may give an hour before or after it.
func startOfDay(y int, m time.Month, d int, zone *time.Location) time.Time {
	wanted := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	moment := time.Date(y, m, d, 0, 0, 0, 0, zone).Add(-3 * time.Hour).Truncate(clicks.Resolution)
	for wallClock(moment).Before(wanted) {
		moment = moment.Add(clicks.Resolution)
	}
	return moment
}

func wallClock(moment time.Time) time.Time {
	_, offset := moment.Zone()
	return moment.Add(time.Duration(offset) * time.Second)
}
