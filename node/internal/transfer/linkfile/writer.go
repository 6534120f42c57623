package linkfile

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

// Writer writes links in a form that Read gives back unchanged.
type Writer interface {
	Write(client.ExportedLink) error
	Flush() error
}

// NewJSONLinesWriter returns a Writer of one JSON object a line.
func NewJSONLinesWriter(out io.Writer) Writer { return jsonLinesWriter{bufio.NewWriter(out)} }

type jsonLinesWriter struct{ out *bufio.Writer }

func (w jsonLinesWriter) Write(link client.ExportedLink) error {
	encoder := json.NewEncoder(w.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(link)
}

func (w jsonLinesWriter) Flush() error { return w.out.Flush() }

// NewCSVWriter returns a Writer of a table that is safe to open in a spreadsheet.
func NewCSVWriter(out io.Writer) Writer {
	table := csv.NewWriter(out)
	_ = table.Write([]string{ // buffered: Flush reports a failure
		"slug", "shortUrl", "destination", "title", "tags", "createdAt", "expiresAt", "clicks", "redirectStatus", "forwardQuery",
		"team",
		"queryMode", "startsAt", "maxVisits", "visitsLeft", "hasPassword", "passwordHash",
		"fallbackUrl", "rules", "split", "cardTitle", "cardDescription", "cardImageUrl",
		"domain", "forwardPath", "aliases",
	})
	return csvWriter{table}
}

type csvWriter struct{ table *csv.Writer }

func (w csvWriter) Write(link client.ExportedLink) error {
	var limit, left string
	if link.MaxVisits > 0 {
		limit = strconv.FormatUint(link.MaxVisits, 10)
	}
	if link.VisitsLeft != nil {
		left = strconv.FormatUint(*link.VisitsLeft, 10)
	}
	cells := []string{
		link.Slug, link.ShortURL, link.Destination, link.Title, joinTags(link.Tags), link.CreatedAt.Format(time.RFC3339Nano), timeCell(link.ExpiresAt),
		strconv.FormatUint(link.Clicks, 10), strconv.Itoa(link.RedirectStatus), strconv.FormatBool(link.ForwardQuery),
		link.Team,
		link.QueryMode, timeCell(link.StartsAt), limit, left, strconv.FormatBool(link.HasPassword), link.PasswordHash,
		link.FallbackURL, listCell(link.Rules), listCell(link.Split), link.Card.Title, link.Card.Description, link.Card.ImageURL,
		link.Domain, strconv.FormatBool(link.ForwardPath), strings.Join(link.Aliases, "|"),
	}
	for i := range cells {
		cells[i] = guard(cells[i])
	}
	return w.table.Write(cells)
}

func timeCell(moment *time.Time) string {
	if moment == nil {
		return ""
	}
	return moment.Format(time.RFC3339Nano)
}

func listCell[Item client.Rule | client.Variant](items []Item) string {
	if len(items) == 0 {
		return ""
	}
	var cell strings.Builder
	encoder := json.NewEncoder(&cell)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(items) // the API's types always marshal
	return strings.TrimSpace(cell.String())
}

func (w csvWriter) Flush() error {
	w.table.Flush()
	return w.table.Error()
}

// joinTags writes a JSON array where the tags would be misread as one.
func joinTags(tags []string) string {
	if joined := strings.Join(tags, "|"); slices.Equal(splitTags(joined), tags) {
		return joined
	}
	array, _ := json.Marshal(tags) // strings always marshal
	return string(array)
}
