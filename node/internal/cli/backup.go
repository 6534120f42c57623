package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

type backupCommand struct {
	File    string `arg:"" help:"The file to write, or s3://BUCKET/KEY; - is standard output, unless that is a terminal."`
	Partial bool   `env:"-" help:"Go on while some partitions lack a majority. The backup is then marked as partial."`
	Connection
}

func (*backupCommand) Help() string {
	return `Needs the admin token. The file holds links, the slugs of deleted links, owners, API keys, the blocklist and statistics. It appears only once it is whole, checked and on disk.

Examples:

    slugring backup links-$(date +%F).backup --token-file slugring-data/admin-token
    slugring restore links-2030-01-31.backup --dry-run`
}

func (cmd *backupCommand) Run(c *console) error {
	if cmd.File == "-" && isTerminal(c.stdout) {
		return errors.New("no backup was made: standard output is a terminal, which would corrupt it. Name a file, or redirect the output. " + withoutTerminal)
	}
	begin := cmd.client().Backup
	if cmd.Partial {
		begin = cmd.client().PartialBackup
	}
	stream, err := begin(c.ctx)
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	defer stream.Close()
	bar := c.newProgress("Backing up", -1, progressbar.OptionShowBytes(true))
	var contents backup.Contents
	if cmd.File == "-" {
		contents, err = backup.Copy(c.stdout, bar.reading(stream))
		c = &console{ctx: c.ctx, stdout: c.stderr, stderr: c.stderr}
	} else if storage.IsS3(cmd.File) {
		contents, err = backup.Upload(c.ctx, cmd.File, bar.reading(stream))
	} else {
		contents, err = backup.Save(cmd.File, bar.reading(stream))
	}
	bar.erase()
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	warnOfUnreadable(c, contents)
	if contents.Partial != nil {
		fmt.Fprintln(c.stderr, "warning: this backup is partial. Keep the last whole one.")
		warnOfGaps(c, *contents.Partial, "After a restore, restore the last whole backup with --merge.")
	}
	if cmd.JSON {
		return c.printJSON(contents)
	}
	_, err = fmt.Fprintf(c.stdout, "Backed up %s.\n", describeContents(contents))
	return err
}

func warnOfUnreadable(c *console, contents backup.Contents) {
	if warning := contents.Warning(); warning != "" {
		fmt.Fprintln(c.stderr, "warning:", warning)
	}
}

func describeContents(contents backup.Contents) string {
	parts := []string{counted(contents.Links, "link"), counted(contents.Deleted, "deleted link"), counted(contents.Statistics, "statistics record")}
	if contents.Audit > 0 {
		parts = append(parts, counted(contents.Audit, "audit record"))
	}
	return strings.Join(parts, ", ") + " and " + counted(contents.Others, "other record")
}
