package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/backup"
)

type restoreCommand struct {
	Paths  []string `arg:"" name:"file-or-dirs" help:"A backup file, s3://BUCKET/KEY, - for standard input, or the data directories of stopped nodes of one cluster."`
	DryRun bool     `env:"-" help:"Check the data and say what it holds. Needs no cluster."`
	Merge  bool     `env:"-" help:"Allow a cluster that is in use. What it holds stays, and only what it lacks is added."`
	Retrying
	Connection
}

func (*restoreCommand) Help() string {
	return `Needs the new cluster's admin token. All of the data is checked before any is written, and nothing is ever replaced. If a restore is interrupted, run it again. A pipe is first copied to a file in TMPDIR.

Examples:

    slugring restore links.backup --dry-run
    slugring restore links.backup --token-file slugring-data/admin-token
    slugring restore s3://backups/links/         # names the newest scheduled backups
    gpg -d links.backup.gpg | slugring restore -
    slugring restore /mnt/old-node-1 /mnt/old-node-4`
}

// restoreReport is what a restore prints with --json.
type restoreReport struct {
	Source          *backup.Source `json:"source"`
	DryRun          bool           `json:"dryRun"`
	AlreadyRestored bool           `json:"alreadyRestored"`
	Added           int            `json:"added"`
	Present         int            `json:"present"`
	Kept            int            `json:"kept"`
}

func (cmd *restoreCommand) Run(c *console) error {
	source, err := c.openBackup(cmd.Paths)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(cmd.Paths[0], "./") {
		err = fmt.Errorf("%w. To bring back a link, use slugring undelete or slugring revert", err)
	}
	if err != nil {
		return fmt.Errorf("cannot restore from %s, and nothing was written: %w", strings.Join(cmd.Paths, ", "), err)
	}
	defer source.Close()
	if !cmd.JSON {
		fmt.Fprintln(c.stdout, describeSource(source))
	}
	warnOfUnreadable(c, source.Contents)
	if limited := source.Limited; limited > 0 {
		fmt.Fprintf(c.stderr, "warning: the data has %s with a limit on visits. The visits since it was copied are not in it, and can be granted again.\n", counted(limited, "link"))
	}
	if source.Coverage != nil {
		advice := "Add more directories, or afterwards restore the newest backup with --merge."
		if source.Origin != nil {
			advice = "Afterwards, restore the last whole backup with --merge."
		}
		warnOfGaps(c, *source.Coverage, advice)
	}
	report := restoreReport{Source: source, DryRun: cmd.DryRun}
	if !cmd.DryRun {
		if err := cmd.load(c, &report); err != nil {
			return err
		}
	}
	if cmd.JSON {
		err = c.printJSON(report)
	} else {
		_, err = fmt.Fprintln(c.stdout, report.summary())
	}
	if report.Kept > 0 && !cmd.Merge {
		return fmt.Errorf("%s above did not come back, because of writes to the cluster during the restore; all else did", counted(report.Kept, "record"))
	}
	return err
}

func (cmd *restoreCommand) load(c *console, report *restoreReport) error {
	bar := c.newProgress("Restoring", int64(report.Source.Records()))
	defer bar.erase()
	loaded := 0
	restorer := backup.Restorer{Client: cmd.client(), Retry: cmd.retry(), Merge: cmd.Merge}
	restorer.Loaded = func(records int, registers client.RestoredRecords) {
		loaded += records
		report.Added += registers.Added
		report.Present += registers.Present
		report.Kept += len(registers.Kept)
		for _, kept := range registers.Kept {
			bar.printf(c.stderr, "%s: the cluster holds another or has deleted it, and that stays", kept)
		}
		bar.advance(records)
	}
	switch err := restorer.Run(c.ctx, report.Source); {
	case errors.Is(err, backup.ErrRestored):
		report.AlreadyRestored = true
	case err != nil && loaded > 0:
		return fmt.Errorf("the restore stopped after %d of %s: %w\nRun the same command again to finish it", loaded, counted(report.Source.Records(), "record"), err)
	case err != nil:
		return fmt.Errorf("cannot restore: %w", err)
	}
	return nil
}

func (r restoreReport) summary() string {
	switch coverage := r.Source.Coverage; {
	case r.DryRun && coverage != nil && coverage.Lost+coverage.Minority > 0:
		return "It can be restored, but may be incomplete. Nothing was written."
	case r.DryRun:
		return "It is sound. Nothing was written."
	case r.AlreadyRestored:
		return "The cluster has been restored from this data already. Nothing was written."
	}
	return fmt.Sprintf("Restored. Beside the statistics: %s added; %d there already; %d kept as the cluster had them.", counted(r.Added, "record"), r.Present, r.Kept)
}

func describeSource(source *backup.Source) string {
	if origin := source.Origin; origin != nil {
		kind := "backup"
		if origin.Partial != nil {
			kind = "partial backup"
		}
		return fmt.Sprintf("The %s of cluster %s, begun %s, holds %s.", kind, origin.Cluster, origin.Began.Format(time.RFC3339), describeContents(source.Contents))
	}
	return fmt.Sprintf("The directories hold %s.", describeContents(source.Contents))
}

func warnOfGaps(c *console, coverage archive.Coverage, advice string) {
	if coverage.Lost > 0 {
		fmt.Fprintf(c.stderr, "warning: %d of %d partitions have no whole copy here, so about %.1f%% of the links may be missing or out of date. %s\n",
			coverage.Lost, coverage.Partitions, 100*float64(coverage.Lost)/float64(coverage.Partitions), advice)
	}
	if coverage.Minority > 0 {
		fmt.Fprintf(c.stderr, "warning: %d of %d partitions have too few copies here to be sure of them. "+
			"Their last creates, edits, deletes and clicks may be missing.\n", coverage.Minority, coverage.Partitions)
	}
}
