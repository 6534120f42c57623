package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/slugring/slugring/node/internal/transfer/importer"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

type importCommand struct {
	File      string             `arg:"" help:"CSV, JSON, JSON Lines, YOURLS's SQL dump or a list of URLs; - is standard input. With --from, the service's URL."`
	Update    bool               `env:"-" help:"Give the links that are there already the values of their rows."`
	DryRun    bool               `env:"-" help:"Report what would happen, and write nothing."`
	DateOrder linkfile.DateOrder `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"Whether 01/02/2030 has its day or its month first."`
	Team      string             `env:"-" placeholder:"NAME" help:"Give the links to this team, or with - to none, whatever the file says."`
	Domain    string             `env:"-" placeholder:"HOST" help:"Put the links on this domain, or on default, whatever the file says."`
	SourceService
	Retrying
	Connection
}

func (*importCommand) Help() string {
	return `Reads the exports of slugring, Shlink, YOURLS, Dub, Bitly, Kutt, Polr, Chhoto and golink. A bad row, or one whose link was closed and would open, is reported and the rest go in. A link that comes in without something that it had gets a note. No link is changed without --update, and importing a file again adds nothing twice.

Examples:

    slugring import short_urls.csv --dry-run
    slugring import short_urls.csv
    zcat links.jsonl.gz | slugring import -
    slugring import edited-export.csv --update
    slugring import --from shlink https://s.example.com --source-token-file key.txt`
}

func (cmd *importCommand) Run(c *console) error {
	if err := cmd.checkTeam(c.ctx, cmd.Team); err != nil {
		return err
	}
	if cmd.From != "" {
		return cmd.runFromService(c)
	}
	file, size, err := cmd.open(c)
	if err != nil {
		return err
	}
	defer file.Close()
	bar := c.newProgress("Importing", size, progressbar.OptionShowBytes(true))
	report := importer.NewReport(cmd.DryRun)
	err = cmd.job(c, bar, report).Run(c.ctx, bar.reading(file))
	bar.erase()
	report.Complete = err == nil
	if err != nil && report.LastLine == 0 {
		return fmt.Errorf("cannot import %s: %w", cmd.File, err)
	}
	return errors.Join(cmd.print(c, report), cmd.verdict(report, err))
}

func (cmd *importCommand) job(c *console, bar *progress, report *importer.Report) *importer.Importer {
	return &importer.Importer{
		Client: cmd.client(), Retry: cmd.retry(), DateOrder: cmd.DateOrder, DryRun: cmd.DryRun, Update: cmd.Update, Team: cmd.Team, Domain: cmd.Domain,
		Note: func(note string) {
			report.Note(note)
			bar.printf(c.stderr, "note: %s", note)
		},
		Report: func(outcome importer.Outcome) {
			report.Add(outcome)
			cmd.show(c, bar, outcome)
		},
	}
}

func (cmd *importCommand) open(c *console) (file io.ReadCloser, size int64, err error) {
	if cmd.File == "-" {
		return io.NopCloser(c.stdin), -1, nil
	}
	if strings.Contains(cmd.File, "://") { // it may hold a token, so it is not repeated
		return nil, 0, errors.New("to import from a running service, name it with --from shlink, yourls or kutt; download a file first")
	}
	info, err := os.Stat(cmd.File)
	if err == nil {
		size = info.Size()
		file, err = os.Open(cmd.File)
	}
	return file, size, err
}

// show prints what the file does not tell its user: why a link was left out, how it differs, or which slug it got.
func (cmd *importCommand) show(c *console, bar *progress, outcome importer.Outcome) {
	for _, note := range outcome.Notes {
		bar.printf(c.stderr, "note: %s: %s", cmd.placeOf(outcome), note)
	}
	switch {
	case outcome.Link == nil:
		bar.printf(c.stderr, "%s: %s", cmd.placeOf(outcome), outcome.Reason)
	case outcome.Given.Slug == "" && !cmd.JSON && !cmd.DryRun:
		bar.printf(c.stdout, "%s\t%s", outcome.Link.ShortURL, outcome.Link.Destination)
	}
}

func (cmd *importCommand) placeOf(outcome importer.Outcome) string {
	if cmd.From != "" {
		return fmt.Sprintf("%.300q", path.Join(outcome.Given.Domain, outcome.Given.Slug))
	}
	if outcome.Given.Slug == "" {
		return fmt.Sprintf("line %d", outcome.Line)
	}
	return fmt.Sprintf("line %d: %.100q", outcome.Line, outcome.Given.Slug)
}

func (cmd *importCommand) print(c *console, report *importer.Report) error {
	if cmd.JSON {
		return c.printJSON(report)
	}
	format, added := "Added %s; %s there already; %s left out.%s\n", counted(report.Added, "link")
	if cmd.DryRun {
		format = "Would add %s; %s there already; %s left out.%s Nothing was written.\n"
	}
	if report.NewSlugs > 0 {
		added += " (" + counted(report.NewSlugs, "new slug") + ")"
	}
	if cmd.Update && cmd.DryRun {
		added += " and update " + humanize.Comma(int64(report.Updated))
	} else if cmd.Update {
		added += " and updated " + humanize.Comma(int64(report.Updated))
	}
	var noted string
	if report.Noted > 0 {
		noted = " See the notes on " + counted(report.Noted, "link") + "."
	}
	_, err := fmt.Fprintf(c.stdout, format, added, humanize.Comma(int64(report.Present)), humanize.Comma(int64(report.LeftOut)), noted)
	return err
}

func (cmd *importCommand) verdict(report *importer.Report, stopped error) error {
	switch {
	case stopped != nil:
		return fmt.Errorf("the import stopped near line %d, and running it again adds nothing twice: %w", report.LastLine, stopped)
	case report.LeftOut > 0:
		first := report.Problems[0]
		return fmt.Errorf("%s left out, the first at line %d: %s. Mend the file and import it again; that adds nothing twice",
			counted(report.LeftOut, "link"), first.Line, first.Reason)
	}
	return nil
}
