package servers

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/slugring/slugring/bench/internal/links"
)

// SQLite is a table of links in a running sqlite3 shell, so a query's time has no start of a process in it.
type SQLite struct {
	shell  *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Scanner
	stderr bytes.Buffer
}

// SQLite loads links into a table like those of other shorteners. Its error is exec.ErrNotFound if sqlite3 is not installed.
func (l *Lab) SQLite(ctx context.Context, table *links.Table) (*SQLite, error) {
	dir, err := l.scratchDir("sqlite")
	if err != nil {
		return nil, err
	}
	s := &SQLite{shell: exec.CommandContext(ctx, "sqlite3", "-batch", "-bail", filepath.Join(dir, "links.db"))}
	s.shell.Stderr = &s.stderr
	in, inErr := s.shell.StdinPipe()
	out, outErr := s.shell.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.shell.Start()); err != nil {
		return nil, err
	}
	s.in, s.out = in, bufio.NewScanner(out)
	script := bufio.NewWriter(in)
	fmt.Fprintln(script, "CREATE TABLE links (id INTEGER PRIMARY KEY, slug TEXT UNIQUE, destination TEXT, title TEXT); BEGIN;")
	for i := range table.Len() {
		fmt.Fprintf(script, "INSERT INTO links VALUES (%d, '%s', '%s', '');\n", i, table.Slug(i), links.Destination(uint64(i)))
	}
	_ = script.Flush() // the query reports a shell that has ended
	if _, err := s.query("COMMIT;"); err != nil {
		return nil, err
	}
	return s, nil
}

// Search returns the slugs of the newest links that hold some letters and digits.
func (s *SQLite) Search(word string, limit int) ([]string, error) {
	return s.query(fmt.Sprintf(
		"SELECT slug FROM links WHERE slug LIKE '%%%[1]s%%' OR destination LIKE '%%%[1]s%%' OR title LIKE '%%%[1]s%%' ORDER BY id DESC LIMIT %d;", word, limit))
}

func (s *SQLite) query(sql string) (rows []string, _ error) {
	const end = "end of rows"
	_, err := fmt.Fprintf(s.in, "%s\nSELECT '%s';\n", sql, end)
	for err == nil && s.out.Scan() {
		if s.out.Text() == end {
			return rows, nil
		}
		rows = append(rows, s.out.Text())
	}
	s.Close()
	return nil, errors.Join(fmt.Errorf("sqlite3 ended: %s", strings.TrimSpace(s.stderr.String())), err)
}

// Close ends the shell.
func (s *SQLite) Close() {
	_ = s.in.Close()
	_ = s.shell.Wait() // a failure shows in a query
}
