package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/importer"
	"github.com/slugring/slugring/node/internal/transfer/remote"
)

// SourceService is the flags of an import from a running service.
type SourceService struct {
	From            string        `env:"-" placeholder:"shlink|yourls|kutt" help:"Read a running service through its API."`
	SourceToken     string        `placeholder:"TOKEN" help:"That service's API key, or YOURLS's signature."`
	SourceTokenFile string        `placeholder:"FILE" help:"Read that token from a file."`
	SourceTimeout   time.Duration `default:"30s" help:"How long that service may take over one answer."`
}

func (s SourceService) sourceToken() (string, error) {
	token := s.SourceToken
	if s.SourceTokenFile != "" {
		if token != "" {
			return "", errors.New("both --source-token and --source-token-file are set, by flag or environment; keep one")
		}
		text, err := os.ReadFile(s.SourceTokenFile)
		if err != nil {
			return "", fmt.Errorf("--source-token-file: %w", err)
		}
		token = string(text)
	}
	return strings.TrimSpace(strings.TrimPrefix(token, "\ufeff")), nil
}

func (cmd *importCommand) runFromService(c *console) error {
	token, err := cmd.sourceToken()
	if err != nil {
		return err
	}
	service, err := remote.New(remote.Config{Kind: cmd.From, URL: cmd.File, Token: token, Timeout: cmd.SourceTimeout, RetryFor: cmd.RetryFor})
	if err != nil {
		return err
	}
	bar, report := c.newProgress("Importing", 1), importer.NewReport(cmd.DryRun)
	stopShowing := showProgress(c, bar, service)
	result, stopped := service.Import(c.ctx, cmd.job(c, bar, report), cmd.client())
	stopShowing()
	bar.erase()
	if stopped != nil && report.LastLine == 0 {
		return fmt.Errorf("cannot import from %s: %w", service.Name(), stopped)
	}
	report.Complete = stopped == nil
	result.ImportReport = report.ImportReport
	if cmd.JSON {
		err = c.printJSON(result)
	} else {
		err = cmp.Or(cmd.print(c, report), printComparison(c, service.Name(), result))
	}
	return errors.Join(err, serviceVerdict(result, stopped))
}

// showProgress moves the bar. Where there is none, as in a log, it writes a line now and then.
func showProgress(c *console, bar *progress, service *remote.Service) (stop func()) {
	every := 10 * time.Second
	if bar.shown {
		every = 200 * time.Millisecond
	}
	ctx, cancel := context.WithCancel(c.ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			links, total, visits := service.Progress()
			if bar.shown {
				bar.describe("Importing, with "+counted(int(visits), "visit"), int64(links), int64(total))
			} else {
				bar.printf(c.stderr, "Read %s of %s, and %s.", grouped(links), counted(int(total), "link"), counted(int(visits), "visit"))
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func printComparison(c *console, name string, result client.ServiceImport) error {
	source, here := result.Source, result.Here
	if result.DryRun {
		_, err := fmt.Fprintf(c.stdout, "%s has %s with %s.\n", name, counted(int(source.Links), "link"), counted(int(source.Clicks), "click"))
		return err
	}
	return c.printTable([][]string{
		{"", "In " + name, "Of those, here"},
		{"Links", grouped(source.Links), grouped(here.Links)},
		{"Clicks", grouped(source.Clicks), grouped(here.Clicks)},
		{"Visits with dates", grouped(source.DatedVisits), grouped(here.DatedVisits)},
	})
}

// serviceVerdict is success only if every link is here and does what it did.
func serviceVerdict(result client.ServiceImport, stopped error) error {
	var faults []string
	if result.LeftOut > 0 {
		first := result.Problems[0]
		faults = append(faults, fmt.Sprintf("%s left out, such as %.100q: %s", counted(result.LeftOut, "link"), first.Slug, first.Reason))
	}
	if result.Altered > 0 {
		faults = append(faults, counted(result.Altered, "link")+" will not behave as before, as the notes say")
	}
	switch {
	case stopped != nil:
		return fmt.Errorf("the import is not complete: %w. Run it again: it goes on, and counts nothing twice", stopped)
	case len(faults) > 0:
		return errors.New(strings.Join(faults, "; and ") + ". Look at those before you change DNS")
	}
	return nil
}
