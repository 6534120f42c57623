package client

import "github.com/slugring/slugring/node/client/code"

// MaxImportBytes is the largest file that POST /api/v1/import takes. The command line has no such limit.
const MaxImportBytes = 8 << 20

// ImportReport says what became of a file's rows. Problems and Notes have the first 1,000 of each.
type ImportReport struct {
	DryRun   bool            `json:"dryRun"`
	Complete bool            `json:"complete"` // the whole file was handled
	Added    int             `json:"added"`
	NewSlugs int             `json:"newSlugs"` // of those added, how many had none in the file
	Updated  int             `json:"updated"`
	Present  int             `json:"present"`
	LeftOut  int             `json:"leftOut"`
	Problems []ImportProblem `json:"problems"`
	Noted    int             `json:"noted"`   // of those added or present, how many have notes
	Altered  int             `json:"altered"` // of those, how many do not behave as their rows say
	Notes    []ImportNote    `json:"notes"`
}

// ServiceImport is what an import from a running service reports.
type ServiceImport struct {
	ImportReport
	Domains []string `json:"domains"` // that it registered
	// Source is what the service has, and Here how much of that the cluster has.
	Source ImportCounts `json:"source"`
	Here   ImportCounts `json:"here"`
}

// ImportCounts is one side of an import's comparison.
type ImportCounts struct {
	Links       uint64 `json:"links"`
	Clicks      uint64 `json:"clicks"`
	DatedVisits uint64 `json:"datedVisits"` // with bots
}

// ImportNote has no line if it is about the whole file.
type ImportNote struct {
	Line int    `json:"line,omitempty"`
	Slug string `json:"slug,omitempty"`
	Text string `json:"text"`
}

// ImportProblem is a row that was left out. It has a Code if a create refused it.
type ImportProblem struct {
	Line   int         `json:"line"`
	Slug   string      `json:"slug,omitempty"`
	Reason string      `json:"reason"`
	Code   code.Code   `json:"code,omitempty"`
	Values code.Values `json:"values,omitzero"`
}

// ImportedFile is the answer to an import of a file.
type ImportedFile struct {
	ImportReport
	// Links are the first 20 that were added, or that a dry run would add.
	Links []Link `json:"links"`
	// Stopped says why the import is not complete.
	Stopped *Problem `json:"stopped,omitempty"`
}
