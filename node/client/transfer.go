package client

import (
	"time"

	"github.com/slugring/slugring/node/client/code"
)

// Limits of a batch.
const (
	MaxBatchLinks = 1000
	MaxBatchBytes = 16 << 20
	// MaxClicks keeps an imported total, and the clicks that follow it, exact in JavaScript.
	MaxClicks = 1_000_000_000_000_000
)

// Batch is the body of a batch of creates.
type Batch struct {
	Links []BatchLink `json:"links"`
	// Import allows CreatedAt, Clicks and an expiry in the past, and makes sending a link again harmless.
	Import bool `json:"import,omitempty"`
	// Update, with Import, gives a link that is there already the values of the one that is sent.
	Update bool `json:"update,omitempty"`
	// DryRun answers as the real run would, and writes nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// IdempotencyKey is as Create's. An import or a dry run needs none, and gets no random one.
	IdempotencyKey string `json:"-"`
}

// BatchLink is a create, and the past that an import brings with it.
type BatchLink struct {
	Create
	CreatedAt string `json:"createdAt,omitempty"`
	Clicks    uint64 `json:"clicks,omitempty"`
	// VisitsLeft is by default MaxVisits less Clicks.
	VisitsLeft   *uint64 `json:"visitsLeft,omitempty"`
	PasswordHash string  `json:"passwordHash,omitempty"` // from an export
	// Keep names the fields that an update leaves as they are. Any other that is left out is reset.
	Keep []string `json:"keep,omitempty"`
}

// BatchResults has a result for each link of a Batch, in the same order.
type BatchResults struct {
	Results []BatchResult `json:"results"`
}

// BatchResult has the status that a single create would get, and its link or the cause of its failure.
type BatchResult struct {
	Status int    `json:"status"`
	Link   *Link  `json:"link,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Field, Code and Values are as in a problem document.
	Field  string      `json:"field,omitempty"`
	Code   code.Code   `json:"code,omitempty"`
	Values code.Values `json:"values,omitzero"`
	// Differs names the fields of an imported link that were not applied, because
	// the link was there already with other values.
	Differs []string `json:"differs,omitempty"`
	// Changed names the fields that an update changed.
	Changed []string `json:"changed,omitempty"`
}

// ExportedLink is all that an import needs to make a link again. The first release's fields are sent, empty or not.
type ExportedLink struct {
	Slug           string     `json:"slug"`
	ShortURL       string     `json:"shortUrl"`
	Destination    string     `json:"destination"`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags"`
	CreatedAt      time.Time  `json:"createdAt"` // to the microsecond, so that an import keeps the links' order
	ExpiresAt      *time.Time `json:"expiresAt"`
	Clicks         uint64     `json:"clicks"`
	RedirectStatus int        `json:"redirectStatus"`
	ForwardQuery   bool       `json:"forwardQuery"`
	Team           string     `json:"team"`
	Domain         string     `json:"domain,omitempty"`
	ForwardPath    bool       `json:"forwardPath,omitempty"`
	Aliases        []string   `json:"aliases,omitempty"`
	Behaviour
	HasPassword  bool   `json:"hasPassword,omitempty"`
	PasswordHash string `json:"passwordHash,omitempty"`
}

// ExportPage is a page of an export. NextCursor is null at the end.
type ExportPage struct {
	Links      []ExportedLink `json:"links"`
	NextCursor *string        `json:"nextCursor"`
}

// Restore is the state of a cluster's restore.
type Restore struct {
	ID       string `json:"id"` // a digest of the records
	Finished bool   `json:"finished"`
}

// RestoredRecords says what became of some of a backup's registers.
type RestoredRecords struct {
	Added   int `json:"added"`
	Present int `json:"present"`
	// Kept names those of which the cluster holds something else, which stays.
	Kept []string `json:"kept"`
}
