package input

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const maxTimeBytes = 100

// The patterns see text in upper case, with single spaces.
var (
	dateAndClock = regexp.MustCompile(`^(.*?\d)(?:T|,? |,? AT )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)?(.*)$`)
	compactTime  = regexp.MustCompile(`^(\d{8}T\d\d)(\d\d)(\d\d)`)
	zoneOffset   = regexp.MustCompile(`^(?:UTC|GMT)?([+-]?)(\d\d?)(?::?(\d\d))?(?: [A-Z]+| \(.*\)|\[.*\])?$`)
	yearLast     = regexp.MustCompile(`^(\d\d?)([/-])(\d\d?)[/-](\d{4})$`)
	unixTime     = regexp.MustCompile(`^\d{10}(\d{3})?$`)
	dateFiller   = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? |(\d)(?:ST|ND|RD|TH)\b|,`)
)

// Time reads RFC 3339 and the other usual spellings that have one meaning, and
// returns the moment in UTC. A bare date or a time with no zone is in UTC.
func Time(given string) (time.Time, error) {
	moment, _, err := TimeIn(given, time.UTC)
	return moment, err
}

// TimeIn is Time for a user in zone. It also reports whether it was given a bare date.
func TimeIn(given string, zone *time.Location) (moment time.Time, bareDate bool, err error) {
	text := strings.ToUpper(strings.Join(strings.Fields(trim(given)), " "))
	if len(text) > maxTimeBytes {
		return time.Time{}, false, notATime(given)
	}
	if unixTime.MatchString(text) {
		milliseconds, _ := strconv.ParseInt((text + "000")[:13], 10, 64)
		return time.UnixMilli(milliseconds).UTC(), false, nil
	}
	dateText, clock := text, time.Duration(0)
	parts := dateAndClock.FindStringSubmatch(compactTime.ReplaceAllString(text, "$1:$2:$3"))
	if parts != nil {
		var ok bool
		dateText = parts[1]
		if clock, ok = parseClock(parts[2], parts[3], parts[4], parts[5], parts[6]); !ok {
			return time.Time{}, false, refuse(code.TimeInvalid, "%s has a time of day that does not exist", refusal.Quoted(given)).About(given)
		}
		if zone, ok = parseZone(strings.TrimSpace(parts[7]), zone); !ok {
			return time.Time{}, false, refuse(code.TimeZoneUnknown, "%s has an unknown or ambiguous time zone: use Z or an offset such as +02:00", refusal.Quoted(given))
		}
	}
	date, err := parseDate(dateText, given)
	if err != nil {
		return time.Time{}, false, err
	}
	seconds, nanoseconds := int(clock/time.Second), int(clock%time.Second)
	moment = time.Date(date.Year(), date.Month(), date.Day(), 0, 0, seconds, nanoseconds, zone).UTC()
	if moment.Year() < 1970 || moment.Year() > 9999 {
		return time.Time{}, false, refuse(code.TimeOutOfRange, "%s is not between the years 1970 and 9999", refusal.Quoted(given))
	}
	return moment, parts == nil, nil
}

func notATime(given string) error {
	return refuse(code.TimeInvalid, "%s is not a date or time, such as 2030-01-31 or 2030-01-31T09:00:00+02:00", refusal.Quoted(given)).About(given)
}

func parseDate(text, given string) (time.Time, error) {
	if parts := yearLast.FindStringSubmatch(text); parts != nil {
		day, month := number(parts[1]), number(parts[3])
		if day != month && day <= 12 && month <= 12 {
			return time.Time{}, refuse(code.TimeAmbiguous, "%s is ambiguous, since its day and month could be either way round: write the year first, as in 2030-01-31", refusal.Quoted(given)).About(given)
		}
		text = parts[4] + "-" + strconv.Itoa(min(day, month)) + "-" + strconv.Itoa(max(day, month))
	}
	text = dateFiller.ReplaceAllString(text, "$1")
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, notATime(given)
}

func parseClock(hours, minutes, seconds, fraction, meridiem string) (clock time.Duration, ok bool) {
	hour, minute, second := number(hours), number(minutes), number(seconds)
	ok = hour < 24 && minute < 60 && second <= 60 // RFC 3339 has leap seconds
	if meridiem != "" {
		ok = ok && 1 <= hour && hour <= 12
		hour %= 12
	}
	if meridiem == "PM" {
		hour += 12
	}
	nanoseconds := number((fraction + "000000000")[:9])
	return time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanoseconds), ok
}

// parseZone refuses names such as CST and IST, each of which several zones use.
func parseZone(text string, unstated *time.Location) (zone *time.Location, ok bool) {
	switch text {
	case "":
		return unstated, true
	case "Z", "UTC", "GMT":
		return time.UTC, true
	}
	return Offset(text)
}

// Offset reads a zone such as +05:30, -0800 or +2. A query string or a form
// turns a plus into a space, so a space, or hours and minutes alone, mean east.
func Offset(text string) (zone *time.Location, ok bool) {
	if rest, spaced := strings.CutPrefix(text, " "); spaced {
		text = "+" + rest
	}
	parts := zoneOffset.FindStringSubmatch(text)
	if parts == nil || parts[1] == "" && parts[3] == "" {
		return nil, false
	}
	sign, hours, minutes := cmp.Or(parts[1], "+"), number(parts[2]), number(parts[3])
	name := fmt.Sprintf("%s%02d:%02d", sign, hours, minutes)
	return time.FixedZone(name, number(sign+"1")*(hours*3600+minutes*60)), hours < 24 && minutes < 60
}

// number reads digits that a pattern matched. None is 0.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
