package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/slugring/slugring/node/client/code"
)

// MaxVisitGroups bounds the groups in one import of visits, and so those of one link.
const MaxVisitGroups = 30_000

// VisitImport is the body of an import of visits. It takes up to MaxBatchLinks links.
type VisitImport struct {
	Links []LinkVisits `json:"links"`
}

// LinkVisits is all the visits with a date that a link had in another service. With none, it only asks for the link's counts.
type LinkVisits struct {
	Domain string       `json:"domain,omitempty"`
	Slug   string       `json:"slug"`
	Visits []VisitGroup `json:"visits,omitempty"`
}

// VisitGroup is visits that are alike.
type VisitGroup struct {
	Time  time.Time `json:"time"`
	Count uint64    `json:"count"`
	VisitTraits
}

// VisitTraits are what is known of a visit besides its time. The values are spelt as in a Visit.
type VisitTraits struct {
	Bot bool `json:"bot,omitempty"`
	// Detailed says that the rest is known, so that no Referrer means a direct visit.
	Detailed bool   `json:"detailed,omitempty"`
	Referrer string `json:"referrer,omitempty"`
	Source   string `json:"source,omitempty"`
	Medium   string `json:"medium,omitempty"`
	Campaign string `json:"campaign,omitempty"`
	Country  string `json:"country,omitempty"`
	Browser  string `json:"browser,omitempty"`
	System   string `json:"system,omitempty"`
	Device   string `json:"device,omitempty"`
}

// VisitImportResults has a result for each link of a VisitImport, in the same order.
type VisitImportResults struct {
	Results []VisitImportResult `json:"results"`
}

// VisitImportResult has a link's counts after the import if its Status is 200, and otherwise the cause of its failure.
type VisitImportResult struct {
	Status      int       `json:"status"`
	Clicks      uint64    `json:"clicks"`      // of all time
	DatedVisits uint64    `json:"datedVisits"` // with bots, imported or not
	Detail      string    `json:"detail,omitempty"`
	Code        code.Code `json:"code,omitempty"`
}

// ImportVisits gives links their visits from another service, in place of those that were imported before.
// A link that has as many dated visits already is left as it is, so a repeat counts nothing twice.
func (c *Client) ImportVisits(ctx context.Context, visits VisitImport) ([]VisitImportResult, error) {
	var answer VisitImportResults
	err := c.Call(ctx, http.MethodPost, "/api/v1/import/visits", visits, &answer)
	if err == nil && len(answer.Results) != len(visits.Links) {
		err = fmt.Errorf("%s gave %d results for %d links; %w", c.baseURL, len(answer.Results), len(visits.Links), ErrForeignAnswer)
	}
	return answer.Results, err
}
