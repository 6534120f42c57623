package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/slugring/slugring/node/internal/transfer/backup"
)

// withoutTerminal is the advice for when a container engine has put a terminal in the way of a backup's bytes.
const withoutTerminal = "With `docker exec` or `docker run` leave out -t, and with `docker compose exec` add -T"

// isTerminal takes a reader or a writer.
func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// openBackup is backup.Open that also takes a pipe: - for standard input, or a path such as the shell's <(…) gives.
func (c *console) openBackup(paths []string) (*backup.Source, error) {
	switch {
	case len(paths) > 1 && slices.Contains(paths, "-"):
		return nil, errors.New("give - alone: standard input is one backup")
	case paths[0] == "-" && isTerminal(c.stdin):
		return nil, errors.New("standard input is a terminal; pipe a backup in. " + withoutTerminal)
	case paths[0] == "-":
		return c.spoolBackup(c.stdin)
	case len(paths) == 1 && isPipe(paths[0]):
		pipe, err := os.Open(paths[0])
		if err != nil {
			return nil, err
		}
		defer pipe.Close()
		return c.spoolBackup(pipe)
	}
	return backup.Open(c.ctx, paths)
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// spoolBackup copies a pipe to a temporary file, since a backup is read to its end before any of it is loaded.
func (c *console) spoolBackup(pipe io.Reader) (*backup.Source, error) {
	const advice = "A pipe is copied to a temporary file first: set TMPDIR to a directory with room for the backup"
	spool, err := os.CreateTemp("", "slugring-restore-")
	if err != nil {
		return nil, fmt.Errorf("%w. %s", err, advice)
	}
	// The source keeps the file open, so it needs no name while it is loaded.
	defer os.Remove(spool.Name())
	defer spool.Close()

	// A read of a silent pipe cannot be interrupted, so it is left behind at a signal.
	copied := make(chan error, 1)
	go func() {
		_, err := backup.Copy(spool, pipe)
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-c.ctx.Done():
		err = c.ctx.Err()
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == spool.Name() {
		return nil, fmt.Errorf("%w. %s", err, advice)
	}
	if err != nil {
		return nil, err
	}
	return backup.Open(c.ctx, []string{spool.Name()})
}
