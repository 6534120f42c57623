package linkfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

const (
	// maxWaitingBytes bounds the links that wait for the tables after theirs.
	maxWaitingBytes = 64 << 20
	// maxLogGroups bounds the memory of a dump's log, to about 100 MiB. A link's own log costs as much as logOverhead groups.
	maxLogGroups, logOverhead = 2_000_000, 8
	maxShutLinks              = 1_000_000

	// YOURLSCaveat is true of every import from YOURLS.
	YOURLSCaveat = "YOURLS redirects with 301, which browsers keep; these links redirect with 302, so that every visit is counted and follows an edit"
)

var (
	errNoValues     = errors.New("the statement has no VALUES, and import reads no other kind of INSERT")
	errNoYOURLS     = errors.New("this is an SQL dump with no links of YOURLS, the only kind that import reads; load it into its database, and " + exportTable)
	errPluginExpiry = errors.New("a plugin gave it an expiry, which import does not read, and it would work for ever")

	// activePlugin finds the folders in the option active_plugins, which is a serialised PHP array.
	activePlugin = regexp.MustCompile(`"([^"/]+)/plugin\.php"`)
)

// yourlsName is a keyword of one installation. A database can hold several, each with a prefix of its own for its tables.
type yourlsName struct{ prefix, keyword string }

// yourlsDump reads the tables of YOURLS in a MySQL dump. Dumps are in alphabetical order, so the table of links is
// usually the last. In case it is not, links wait until the end of the file, or until too many do.
type yourlsDump struct {
	*reading
	layout *layout // of the last link

	waiting         []waitingLink
	waitingBytes    int
	found, released bool

	logs      map[yourlsName]*visitlog.Log
	logGroups int
	grain     visitlog.Grain
	logFull   bool
	shut      map[string]error // the keywords that a plugin closes
}

type waitingLink struct {
	sqlRow
	layout *layout
}

func (r *reading) yourlsDump(text *bufio.Reader) error {
	d := &yourlsDump{reading: r, logs: map[yourlsName]*visitlog.Log{}, shut: map[string]error{}}
	statements := sqlStatements{sqlScanner: sqlScanner{text: text}, columns: map[string][]string{}, visit: d.row}
	// After an error no waiting link goes in, since the lost part may say that it had a password.
	if err := statements.read(); err != nil {
		return err
	}
	if !d.found {
		return errNoYOURLS
	}
	return d.release()
}

// usualColumns are for a dump that has neither CREATE TABLE nor names in its INSERT.
func usualColumns(table string) []string {
	for suffix, columns := range map[string]string{
		"url":     "keyword url title timestamp ip clicks",
		"log":     "click_id click_time shorturl referrer user_agent ip_address country_code",
		"options": "option_id option_name option_value",
	} {
		if strings.HasSuffix(table, suffix) {
			return strings.Fields(columns)
		}
	}
	return nil
}

// cell returns the value of a column, if the row has it.
func (r sqlRow) cell(column string) string {
	if at := slices.Index(r.columns, column); at >= 0 && at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

func (r sqlRow) has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(r.columns, column) })
}

func (d *yourlsDump) row(row sqlRow) error {
	if row.columns == nil {
		row.columns = usualColumns(row.table)
	}
	switch name := strings.ToLower(row.table); {
	case row.has("keyword", "url") && (strings.HasSuffix(name, "url") || row.has("timestamp", "clicks")):
		return d.link(row)
	case row.has("click_time", "shorturl"):
		d.click(row)
	case row.has("option_name", "option_value"):
		return d.option(row)
	case row.has("keyword") && strings.HasSuffix(name, "expiry"):
		return d.close(row.cell("keyword"), errPluginExpiry)
	case row.has("keyword"):
		d.noteOnce(fmt.Sprintf("the table %.64q seems to be a plugin's, and is not imported; check what it did to its links", row.table))
	}
	return nil
}

func (d *yourlsDump) link(row sqlRow) error {
	if d.layout == nil || !slices.Equal(d.layout.names, row.columns) {
		d.layout = layoutOf(row.columns)
	}
	if row.problem == nil && len(row.cells) != len(row.columns) {
		row.problem = fmt.Errorf("the row has %d values and its table %d columns", len(row.cells), len(row.columns))
	}
	d.found, d.waiting = true, append(d.waiting, waitingLink{row, d.layout})
	for _, cell := range row.cells {
		d.waitingBytes += len(cell) + 32
	}
	if d.released || d.waitingBytes > maxWaitingBytes {
		return d.release()
	}
	return nil
}

func (d *yourlsDump) release() error {
	d.noteOnce(YOURLSCaveat)
	for _, l := range d.waiting {
		name := yourlsName{strings.TrimSuffix(l.table, "url"), l.cell("keyword")}
		var err error
		if problem := cmp.Or(l.problem, d.shut[name.keyword]); problem != nil {
			err = d.refuseEach(Row{Line: l.line, Problem: problem}, []string{name.keyword})
		} else {
			err = d.links(l.line, record{layout: l.layout, cells: l.cells, past: d.pastOf(name, l.cell("timestamp"))})
		}
		if err != nil {
			return err
		}
	}
	d.waiting, d.released = nil, true
	return nil
}

func (d *yourlsDump) pastOf(name yourlsName, created string) *Past {
	log := d.logs[name]
	if log == nil {
		return nil
	}
	delete(d.logs, name)
	// YOURLS keeps the log of a deleted link, whose keyword may be in use again. The two tables may be in different time zones.
	if at, err := input.Time(created); err == nil {
		log.DropBefore(at.Add(-24 * time.Hour).Truncate(24 * time.Hour))
	}
	return &Past{Visits: log.Visits(), Read: func(context.Context) (*visitlog.Log, error) { return log, nil }}
}

// click counts a row of the log. YOURLS counts bots as clicks, so they stay clicks here, and its totals hold.
func (d *yourlsDump) click(row sqlRow) {
	at, err := time.Parse(time.DateTime, row.cell("click_time"))
	switch {
	case d.released:
		d.noteOnce("the log comes after so many links that its clicks get no dates; dump the log table first, as mysqldump does by itself")
		return
	case d.logFull || row.problem != nil:
		return
	case err != nil:
		d.noteOnce("some rows of the log have no time like 2030-01-31 09:00:00, so their clicks get no dates")
		return
	}
	name := yourlsName{strings.TrimSuffix(row.table, "log"), fmt.Sprintf("%.200s", row.cell("shorturl"))}
	log := d.logs[name]
	if log == nil {
		log = &visitlog.Log{}
		log.Coarsen(d.grain)
		d.logs[name], d.logGroups = log, d.logGroups+logOverhead
	}
	click := visitor.Logged{UserAgent: row.cell("user_agent"), Country: row.cell("country_code")}
	if referrer := row.cell("referrer"); referrer != "direct" {
		click.Referrer = referrer
	}
	d.logGroups -= log.Size()
	log.Add(at, click.Reduce(), 1)
	if d.logGroups += log.Size(); d.logGroups > maxLogGroups {
		d.shrinkLogs()
	}
}

func (d *yourlsDump) shrinkLogs() {
	if d.logFull = d.grain == visitlog.DaysOnly; d.logFull {
		d.noteOnce("the log is so long that its later clicks get no dates; they still count in their links' totals")
		return
	}
	d.grain, d.logGroups = d.grain+1, 0
	for _, log := range d.logs {
		log.Coarsen(d.grain)
		d.logGroups += logOverhead + log.Size()
	}
}

func (d *yourlsDump) option(row sqlRow) error {
	switch value := row.cell("option_value"); row.cell("option_name") {
	case "active_plugins":
		var plugins []string
		for _, found := range activePlugin.FindAllStringSubmatch(value, 50) {
			plugins = append(plugins, found[1])
		}
		if len(plugins) > 0 {
			d.noteOnce(fmt.Sprintf("YOURLS had the plugins %.60q, and what they did to a visit is not imported", plugins))
		}
	case "matthew_pwprotection": // of the plugin Password Protection
		var passwords map[string]json.RawMessage
		if row.problem != nil {
			return fmt.Errorf("line %d says which links have a password, and cannot be read: %w", row.line, row.problem)
		}
		_ = json.Unmarshal([]byte(value), &passwords) // with none, it is null or an empty array
		for keyword := range passwords {
			if err := d.close(keyword, errHadPassword); err != nil {
				return err
			}
		}
	}
	return nil
}

// close keeps a keyword out, under any prefix, since plugins do not all use their installation's.
func (d *yourlsDump) close(keyword string, why error) error {
	switch {
	case d.released:
		return fmt.Errorf("a plugin's table comes after the links, and closes some that are imported by now, such as %.100q: %w; "+
			"delete those, and dump the table of links last", keyword, why)
	case len(d.shut) == maxShutLinks:
		return fmt.Errorf("plugins close over %d links of this dump; remove those from it", maxShutLinks)
	}
	d.shut[fmt.Sprintf("%.200s", keyword)] = why
	return nil
}
