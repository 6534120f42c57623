package linkfile

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

const (
	maxSQLTables  = 10_000
	maxSQLColumns = 200
)

// sqlRow is one row that a dump inserts.
type sqlRow struct {
	table   string
	line    int
	columns []string // nil if the dump does not name them
	cells   []string // empty for NULL
	problem error
}

// sqlStatements finds the rows in a dump. It runs nothing, and passes over all but CREATE TABLE and INSERT.
type sqlStatements struct {
	sqlScanner
	columns map[string][]string // by table
	visit   func(sqlRow) error
	// hasRoutines means that a trigger or the like has come. An INSERT in its body is no row, and may follow any word.
	hasRoutines bool
}

func (s *sqlStatements) read() error {
	for s.advance(); s.token.kind != sqlEnd; s.advance() {
		switch {
		case s.accept("create"):
			s.createTable()
		case s.accept("insert", "replace"):
			if err := s.insert(); err != nil {
				return err
			}
		case s.token.is("("):
			s.stray()
		}
		s.skipStatement()
	}
	return s.err
}

func (s *sqlStatements) skipStatement() {
	for s.token.kind != sqlEnd && !s.token.is(";") {
		if s.token.is("into") {
			s.stray()
		}
		s.hasRoutines = s.hasRoutines || slices.ContainsFunc([]string{"trigger", "procedure", "function", "event"}, s.token.is)
		s.advance()
	}
}

// stray ends the reading where passing over the rest of a statement could lose rows.
func (s *sqlStatements) stray() {
	if s.err == nil && !s.hasRoutines {
		s.err = fmt.Errorf("line %d: the SQL dump has %.40q out of place; look before it for stray text, or a missing comma or semicolon", s.token.line, s.token.text)
	}
}

// accept moves past the current token if it is one of some.
func (s *sqlStatements) accept(wordsOrMarks ...string) bool {
	found := slices.ContainsFunc(wordsOrMarks, s.token.is)
	if found {
		s.advance()
	}
	return found
}

// tableName skips the words that may stand before a name, and drops the name of its database.
func (s *sqlStatements) tableName() (name string) {
	for s.accept("if", "not", "exists", "low_priority", "high_priority", "delayed", "ignore", "into") {
		continue
	}
	for more := true; more; more = s.accept(".") {
		name = s.token.text
		s.advance()
	}
	return name
}

// list reads up to the bracket that closes an open one, and gives visit the first tokens of each element. It is not ok if the file ends first.
func (s *sqlStatements) list(visit func([]sqlToken)) (ok bool) {
	const kept = 5
	var element []sqlToken
	for depth, line := 1, s.token.line; ; s.advance() {
		switch {
		case s.token.kind == sqlEnd:
			s.cutOff(line)
			return false
		case depth == 1 && (s.token.is(",") || s.token.is(")")):
			if visit(element); s.accept(")") {
				return true
			}
			element = element[:0]
			continue
		case s.token.is("("):
			depth++
		case s.token.is(")"):
			depth--
		}
		if len(element) < kept {
			element = append(element, s.token)
		}
	}
}

func (s *sqlStatements) columnNames() (names []string) {
	constraints := []string{"primary", "key", "index", "unique", "constraint", "fulltext", "spatial", "foreign", "check"}
	s.list(func(element []sqlToken) {
		if len(element) > 0 && len(names) < maxSQLColumns && !slices.ContainsFunc(constraints, element[0].is) {
			names = append(names, strings.ToLower(fmt.Sprintf("%.64s", element[0].text)))
		}
	})
	return names
}

func (s *sqlStatements) createTable() {
	if !s.accept("table") {
		return
	}
	if table := s.tableName(); s.accept("(") && len(s.columns) < maxSQLTables && len(table) < 1000 {
		s.columns[table] = s.columnNames()
	}
}

func (s *sqlStatements) insert() error {
	line, table := s.token.line, s.tableName()
	columns := s.columns[table]
	if s.accept("(") {
		columns = s.columnNames()
	}
	if !s.accept("values", "value") {
		if s.skipStatement(); s.token.kind == sqlEnd {
			s.cutOff(line)
			return nil
		}
		return s.visit(sqlRow{table: table, line: line, columns: columns, problem: errNoValues})
	}
	for more := true; more; more = s.accept(",") {
		row := sqlRow{table: table, line: s.token.line, columns: columns}
		if !s.accept("(") || !s.list(row.addValue) {
			s.cutOff(row.line)
			return nil
		}
		if err := s.visit(row); err != nil {
			return err
		}
		line = row.line
	}
	switch {
	case s.token.kind == sqlEnd:
		s.cutOff(line)
	case s.token.is("("):
		return fmt.Errorf("line %d: a comma is missing between two rows of the SQL dump", s.token.line)
	case !slices.ContainsFunc([]string{";", "on", "as", "returning"}, s.token.is):
		s.stray()
	}
	return nil
}

func (r *sqlRow) addValue(value []sqlToken) {
	cell, ok := sqlLiteral(value)
	switch {
	case len(r.cells) == maxSQLColumns:
		return
	case slices.ContainsFunc(value, func(t sqlToken) bool { return t.tooLong }):
		cell, r.problem = "", fmt.Errorf("the row has a value of over %d KiB", maxRowBytes>>10)
	case !ok:
		r.problem = fmt.Errorf("the row's value %d is an SQL expression, and import reads only plain values", len(r.cells)+1)
	}
	r.cells = append(r.cells, cell)
}

// sqlLiteral reads a value as the tools that write dumps spell it.
func sqlLiteral(value []sqlToken) (_ string, ok bool) {
	if len(value) > 1 && value[0].kind == sqlWord && strings.HasPrefix(value[0].text, "_") { // a character set, such as _binary
		value = value[1:]
	}
	unhex := func(digits sqlToken) (string, bool) {
		decoded, err := hex.DecodeString(digits.text)
		return string(decoded), err == nil
	}
	switch {
	case len(value) == 1 && value[0].is("null"):
		return "", true
	case len(value) == 1:
		return value[0].text, true
	case len(value) == 2 && value[0].is("-"):
		return "-" + value[1].text, true
	case len(value) == 2 && value[0].is("x"):
		return unhex(value[1])
	case len(value) == 4 && value[0].is("unhex"):
		return unhex(value[2])
	}
	return "", false
}
