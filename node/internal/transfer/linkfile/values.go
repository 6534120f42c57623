package linkfile

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/slugring/slugring/node/client"
)

var (
	groupedDigits = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,. '’_]\d{2,3})*[,. '’_]\d{3})(?:[.,]00?)?$`)
	yearLast      = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)\b(.*)$`)
	unixSeconds   = regexp.MustCompile(`^(\d{10})\.\d+$`)
	serialDate    = regexp.MustCompile(`^[2-9]\d{4}([.,]\d+)?$`)
)

// isNothing reports the ways that people and databases leave a cell empty.
func isNothing(cell string) bool {
	return slices.Contains([]string{"", "-", "null", "(null)", `\n`, "none", "never", "n/a"}, strings.ToLower(cell))
}

// isNoDate includes the zero times of Unix, MySQL and Go.
func isNoDate(cell string) bool {
	return isNothing(cell) || cell == "0" || cell == "0.0" || strings.HasPrefix(cell, "0000-00-00") || strings.HasPrefix(cell, "0001-01-01")
}

func isEmptyJSON(cell string) bool {
	return len(cell) >= 2 && slices.Contains([]string{"[]", "{}"}, cell[:1]+cell[len(cell)-1:]) && strings.TrimSpace(cell[1:len(cell)-1]) == ""
}

func isNo(cell string) bool {
	return isNothing(cell) || slices.Contains([]string{"false", "no", "0", "0.0", "f", "n"}, strings.ToLower(cell))
}

func isYes(cell string) bool {
	return slices.Contains([]string{"true", "yes", "1", "1.0", "t", "y"}, strings.ToLower(cell))
}

// parseCount reads a whole number. So 1.204 and 1,204 can both only be grouped digits.
func parseCount(cell string) (uint64, error) {
	if isNothing(cell) {
		return 0, nil
	}
	text := norm.NFKC.String(cell) // full-width digits and no-break spaces
	if parts := groupedDigits.FindStringSubmatch(text); parts != nil {
		text = strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return r < '0' || r > '9' }), "")
	}
	count, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || count != math.Trunc(count) || count < 0 || count > client.MaxClicks {
		return 0, fmt.Errorf("%.40q is not a whole number from 0 to %d", cell, client.MaxClicks)
	}
	return uint64(count), nil
}

// DateOrder says what 01/02/2030 means.
type DateOrder string

// With no order, such a date is refused.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// spell rewrites the dates that only a spreadsheet's user can have meant, and
// leaves every other to input.Time on the server.
func (order DateOrder) spell(cell string) (string, error) {
	if parts := unixSeconds.FindStringSubmatch(cell); parts != nil {
		return parts[1], nil
	}
	if serialDate.MatchString(cell) {
		const unixEpoch, secondsADay = 25569, 24 * 60 * 60
		days, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		return time.Unix(int64(math.Round((days-unixEpoch)*secondsADay)), 0).UTC().Format(time.RFC3339), err
	}
	parts := yearLast.FindStringSubmatch(cell)
	if parts == nil {
		return cell, nil
	}
	day, _ := strconv.Atoi(parts[1])
	month, _ := strconv.Atoi(parts[2])
	year := parts[3]
	switch {
	case order == "" && (len(year) == 2 || day != month && day <= 12 && month <= 12):
		return "", fmt.Errorf("%.40q may have its day or its month first; say which with --date-order dmy or --date-order mdy", cell)
	case order == "":
		return cell, nil
	case order == MonthFirst:
		day, month = month, day
	}
	if month > 12 {
		return "", fmt.Errorf("%.40q has no month %d; check --date-order %s", cell, month, order)
	}
	if len(year) == 2 {
		year = "20" + year
	}
	return fmt.Sprintf("%s-%02d-%02d%s", year, month, day, parts[4]), nil
}

func splitTags(cell string) (tags []string) {
	if array, isArray := parseArray(cell); isArray {
		return array
	}
	for tag := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' || r == '|' }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// parseArray reads a JSON array of strings, or of objects that have a name.
func parseArray(cell string) (texts []string, isArray bool) {
	var items []json.RawMessage
	if !strings.HasPrefix(cell, "[") || json.Unmarshal([]byte(cell), &items) != nil {
		return nil, false
	}
	for _, item := range items {
		var named struct{ Name string }
		if json.Unmarshal(item, &named) != nil {
			named.Name = cellOf(item)
		}
		texts = append(texts, named.Name)
	}
	return texts, true
}
