package linkfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const statusAliases = "status state"

// errorStatus matches an HTTP status with which a link did not redirect.
var errorStatus = regexp.MustCompile(`^[45]\d\d\b`)

// check reads the columns that describe behaviour which a link cannot have here.
// It sets either closes or loss.
type check struct {
	aliases string
	// closes says why importing the row would open a link that its old service kept shut.
	closes func(cell string, row closedRow) error
	// loss is the note for a link that comes in without the feature.
	loss string
}

// closedRow is what a check may need besides its own cell.
type closedRow struct {
	hasExpiry bool
}

func allChecks() []check {
	return []check{
		{aliases: "secretkey secret issecret private isprivate", closes: ifSet("it was secret, and would become public")},
		{aliases: "banned isbanned blocked isblocked", closes: ifSet("it was banned, and would work again")},
		{aliases: "disabled isdisabled disabledat inactive isinactive paused ispaused suspended", closes: ifSet("it was disabled, and would work again")},
		{aliases: "enabled isenabled active isactive", closes: unlessEnabled},
		{aliases: "deleted isdeleted deletedat", closes: ifSet("it was deleted, and would work again")},
		{aliases: statusAliases, closes: byStatus},
		{aliases: "expired isexpired", closes: ifExpiredWithNoDate},

		{aliases: "deeplinks", loss: "its app targets are not imported, so every visitor goes to the main destination"},
		{aliases: "spliturl", loss: "its split test is not imported, so every visitor goes to the main destination"},
		{aliases: "rewrite cloaking", loss: "its cloaking is not imported, so visitors see the destination's address"},
	}
}

// boundCheck is a check with its columns in one layout.
type boundCheck struct {
	check
	columns []int
}

func bindChecks(plain []string) (bound []boundCheck) {
	for _, c := range allChecks() {
		if columns := columnsNamed(plain, c.aliases); len(columns) > 0 {
			bound = append(bound, boundCheck{c, columns})
		}
	}
	return bound
}

// closure says why a row must be left out, if it must.
func (values record) closure() error {
	row := closedRow{hasExpiry: values.get(expiresAt) != ""}
	for _, c := range values.checks {
		for _, column := range c.columns {
			if cell := values.cell(column); c.closes != nil && !isNothing(cell) {
				if err := c.closes(cell, row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// losses returns a note for each feature that a row's link comes in without.
func (values record) losses() (notes []string) {
	for _, c := range values.checks {
		var names []string
		for _, column := range c.columns {
			if c.loss != "" && isSet(values.cell(column)) {
				names = append(names, values.names[column])
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf("%s; see %.40q", c.loss, names))
		}
	}
	return notes
}

// isSet reports a flag that is on, or a date, number or list that is given.
func isSet(cell string) bool { return !isNo(cell) && !isNoDate(cell) && !isEmptyJSON(cell) }

func ifSet(reason string) func(string, closedRow) error {
	return func(cell string, _ closedRow) error {
		if isSet(cell) {
			return errors.New(reason)
		}
		return nil
	}
}

func unlessEnabled(cell string, _ closedRow) error {
	switch {
	case isYes(cell) || isOpenStatus(cell):
		return nil
	case isNo(cell):
		return errors.New("it was disabled, and would work again")
	}
	return fmt.Errorf("%.40q does not say whether it was enabled; write true to import it", cell)
}

func isOpenStatus(cell string) bool {
	return slices.Contains([]string{"active", "enabled", "on"}, strings.ToLower(cell))
}

// byStatus lets through the words that it does not know, since a sheet's status is as often about work as about links.
func byStatus(cell string, row closedRow) error {
	state := strings.ToLower(cell)
	closed := []string{
		"banned", "blocked", "deleted", "removed", "trashed", "disabled", "inactive", "deactivated", "paused", "suspended",
		"off", "draft", "scheduled", "private", "locked",
	}
	if slices.Contains(closed, state) || isNo(state) || errorStatus.MatchString(state) || state == "expired" && !row.hasExpiry {
		return fmt.Errorf("its status was %s, and it would work again", state)
	}
	return nil
}

// noteUnknownStatus tells of the first status in a file that byStatus let through without knowing it.
func (r *reading) noteUnknownStatus(values record) {
	for _, c := range values.checks {
		for _, column := range c.columns {
			cell := values.cell(column)
			if r.statusNoted || c.aliases != statusAliases || isNothing(cell) || isYes(cell) || isOpenStatus(cell) || strings.EqualFold(cell, "expired") {
				continue
			}
			r.statusNoted = true
			r.Note(fmt.Sprintf("the column %.40q has values that are not understood, such as %.40q, and those links come in open; "+
				"write disabled to leave one out, or name the column redirectStatus if it holds 301, 302, 307 or 308", values.names[column], cell))
		}
	}
}

func ifExpiredWithNoDate(cell string, row closedRow) error {
	if isSet(cell) && !row.hasExpiry {
		return errors.New("it had expired, and would work again")
	}
	return nil
}
