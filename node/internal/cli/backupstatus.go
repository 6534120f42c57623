package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/duration"
)

func (c *console) printBackups(backups *client.Backups) {
	if backups == nil {
		return
	}
	when := func(at time.Time) string { return fmt.Sprintf("%s (%s)", at.Format(time.RFC3339), humanize.Time(at)) }
	fmt.Fprintf(c.stdout, "\nBackups: to %s every %s, keeping %d.\n", backups.To, duration.Format(time.Duration(backups.EverySeconds)*time.Second), backups.Keep)
	if last := backups.Last; last != nil {
		fmt.Fprintf(c.stdout, "Last backup: %s by %s, %s, %s: %s\n", when(last.BeganAt), last.Node, counted(last.Links, "link"), humanize.IBytes(uint64(last.Bytes)), last.File)
	} else {
		fmt.Fprintln(c.stdout, "Last backup: none yet.")
	}
	if failure := backups.LastFailure; failure != nil {
		fmt.Fprintf(c.stdout, "Last failure: %s on %s: %s\n", when(failure.At), failure.Node, failure.Error)
	}
	if backups.RunningOn != "" {
		fmt.Fprintf(c.stdout, "%s is taking one now.\n", backups.RunningOn)
	}
}
