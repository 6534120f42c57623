package linkfile

import (
	"strings"
	"unicode"
)

// record is one row's text, with the layout that gives it meaning.
type record struct {
	*layout
	cells []string
	past  *Past
}

// get returns the first of a field's cells that is not empty.
func (values record) get(f field) string {
	for _, column := range values.columns[f] {
		if cell := values.cell(column); cell != "" && !values.isNull(f, cell) {
			return cell
		}
	}
	return ""
}

func (values record) cell(column int) string {
	if column >= len(values.cells) {
		return ""
	}
	return strings.TrimFunc(values.cells[column], isPadding)
}

// isNull reports the ways that a database writes out a missing value.
func (values record) isNull(f field, cell string) bool {
	switch {
	case f == createdAt || f == expiresAt:
		return isNoDate(cell)
	case values.source.verbatim && f != password, values.source.plainPasswords && f == password:
		return false
	case cell == "NULL" || cell == `\N`:
		return true
	}
	// Someone may well have chosen the slug "null".
	return f != slug && f != shortLink && (strings.EqualFold(cell, "null") || strings.EqualFold(cell, "(null)"))
}

// isPadding includes the NULs that fixed-width exports leave.
func isPadding(r rune) bool { return r == 0 || unicode.IsSpace(r) }
