package importer

import "github.com/slugring/slugring/node/client"

// maxReported bounds the rows, and the notes, that a report keeps.
const maxReported = 1000

// Report adds up the outcomes of an import.
type Report struct {
	client.ImportReport
	LastLine int `json:"-"` // of the last outcome; 0 if there was none
}

// NewReport returns an empty report.
func NewReport(dryRun bool) *Report {
	return &Report{ImportReport: client.ImportReport{DryRun: dryRun, Problems: []client.ImportProblem{}, Notes: []client.ImportNote{}}}
}

// Note keeps a note on the whole file. These are few, so the rows' notes never crowd them out.
func (r *Report) Note(text string) { r.Notes = append(r.Notes, client.ImportNote{Text: text}) }

// Add counts an outcome.
func (r *Report) Add(outcome Outcome) {
	r.LastLine = outcome.Line
	if len(outcome.Notes) > 0 {
		r.Noted++
	}
	for _, note := range outcome.Notes {
		if len(r.Notes) < maxReported {
			r.Notes = append(r.Notes, client.ImportNote{Line: outcome.Line, Slug: outcome.Given.Slug, Text: note})
		}
	}
	if outcome.Link != nil && outcome.Altered {
		r.Altered++
	}
	switch {
	case len(outcome.Changed) > 0:
		r.Updated++
	case outcome.Present:
		r.Present++
	case outcome.Link != nil:
		r.Added++
		if outcome.Given.Slug == "" {
			r.NewSlugs++
		}
	default:
		if r.LeftOut++; r.LeftOut <= maxReported {
			r.Problems = append(r.Problems, client.ImportProblem{
				Line: outcome.Line, Slug: outcome.Given.Slug, Reason: outcome.Reason, Code: outcome.code, Values: outcome.values,
			})
		}
	}
}
