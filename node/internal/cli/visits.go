package cli

import (
	"errors"
	"fmt"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/report"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

const maxVisitsListed = 1_000_000

type visitsCommand struct {
	LinkArgument
	ClickFilter
	NoBots bool   `env:"-" help:"Leave out the visits of bots."`
	Limit  int    `env:"-" default:"50" help:"The most visits to show."`
	Cursor string `env:"-" help:"Go on from where an earlier list stopped."`
	Delete bool   `env:"-" help:"Delete all of the link's visits so far, for good."`
	Spreadsheet
}

func (*visitsCommand) Help() string {
	return `A visit's time is the start of its quarter hour. Examples:

    slugring visits sale --token $TOKEN
    slugring visits sale --where campaign=spring --limit 100000 --csv > visits.csv`
}

func (v *visitsCommand) Run(c *console) error {
	if v.Delete {
		if v.NoBots || v.Cursor != "" || len(v.Where) > 0 || v.From+v.To != "" {
			return errDeletesAll
		}
		deleted, err := v.client().DeleteVisits(c.ctx, v.slug)
		return printDeleted(c, v.JSON, deleted, err)
	}
	list, err := v.gather(c)
	if err != nil {
		return err
	}
	if v.JSON && !v.CSV {
		return c.printJSON(list)
	}
	if list.NextCursor != nil {
		defer fmt.Fprintf(c.stderr, "There are more: raise --limit, or go on with --cursor=%s\n", *list.NextCursor)
	}
	if v.CSV {
		return linkfile.WriteTable(c.stdout, linkfile.VisitsTable(list.Visits))
	}
	if len(list.Visits) == 0 {
		fmt.Fprintln(c.stderr, "No visits.")
		return nil
	}
	rows := [][]string{{"TIME", "BROWSER", "SYSTEM", "COUNTRY", "REFERRER", "SOURCE", "CAMPAIGN", "DESTINATION"}}
	for _, visit := range list.Visits {
		if visit.Bot {
			visit.Browser = "(bot)"
		}
		rows = append(rows, []string{
			visit.Time.Format(minuteLayout), cell(visit.Browser), cell(visit.System), cell(visit.Country),
			cell(visit.Referrer), cell(visit.Source), cell(visit.Campaign), cell(visit.Destination),
		})
	}
	return c.printTable(rows)
}

var errDeletesAll = errors.New("--delete deletes all visits, and takes no dates or filters")

func printDeleted(c *console, asJSON bool, result client.DeletedVisits, err error) error {
	if err != nil {
		return err
	} else if asJSON {
		return c.printJSON(result)
	}
	fmt.Fprintf(c.stderr, "Visits deleted: %s\n", grouped(result.Deleted))
	return nil
}

func (v *visitsCommand) gather(c *console) (list client.VisitPage, _ error) {
	if v.Limit < 1 || v.Limit > maxVisitsListed {
		return list, fmt.Errorf("--limit is %d; use 1 to %d", v.Limit, maxVisitsListed)
	}
	query, err := v.query()
	node, list := v.client(), client.VisitPage{Visits: []client.Visit{}, NextCursor: &v.Cursor}
	for err == nil && list.NextCursor != nil && len(list.Visits) < v.Limit {
		var page client.VisitPage
		page, err = node.Visits(c.ctx, v.slug, client.VisitQuery{
			StatsQuery: query, NoBots: v.NoBots, Cursor: *list.NextCursor, Limit: min(v.Limit-len(list.Visits), report.MaxPageVisits),
		})
		list = client.VisitPage{Visits: append(list.Visits, page.Visits...), NextCursor: page.NextCursor}
	}
	return list, err
}

type unknownSlugsCommand struct {
	DateRange
	Delete bool `env:"-" help:"Delete all such visits so far, for good."`
	Spreadsheet
	Connection
}

func (*unknownSlugsCommand) Help() string {
	return "A misprinted link shows here. Needs the admin token. Example:\n\n    slugring unknown-slugs --from 2030-03-01 --token $TOKEN"
}

func (u *unknownSlugsCommand) Run(c *console) error {
	if u.Delete {
		if u.From+u.To != "" {
			return errDeletesAll
		}
		deleted, err := u.client().DeleteUnknownSlugs(c.ctx)
		return printDeleted(c, u.JSON, deleted, err)
	}
	unknown, err := u.client().UnknownSlugs(c.ctx, u.query())
	switch {
	case err != nil:
		return err
	case u.CSV:
		return linkfile.WriteTable(c.stdout, linkfile.UnknownSlugsTable(unknown))
	case u.JSON:
		return c.printJSON(unknown)
	case len(unknown.Slugs) == 0:
		fmt.Fprintln(c.stderr, "No person asked for an unknown slug.")
		return nil
	}
	rows := [][]string{{"VISITS", "SLUG"}}
	for _, slug := range unknown.Slugs {
		rows = append(rows, []string{grouped(slug.Visits), link.Name{Domain: slug.Domain, Slug: slug.Slug}.Label()})
	}
	return c.printTable(rows)
}
