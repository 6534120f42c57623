package client

import (
	"net/url"
	"reflect"
	"time"
)

// PublicLink is what anyone may read of a link.
type PublicLink struct {
	Slug        string     `json:"slug"`
	Domain      string     `json:"domain,omitempty"` // empty is the default domain
	ShortURL    string     `json:"shortUrl"`
	Destination string     `json:"destination"`
	ExpiresAt   *time.Time `json:"expiresAt"`
	// DestinationHidden says that Destination is left empty, because the link has a password or a limit and is not the caller's.
	DestinationHidden bool `json:"destinationHidden,omitempty"`
}

// Link is what its owner may read.
type Link struct {
	PublicLink
	CreatedAt      time.Time `json:"createdAt,omitzero"`
	Title          string    `json:"title"`
	Tags           []string  `json:"tags"`
	RedirectStatus int       `json:"redirectStatus"`
	ForwardQuery   bool      `json:"forwardQuery"`
	Clicks         *uint64   `json:"clicks,omitempty"` // of all time; only in a list WithClicks
	ForwardPath    bool      `json:"forwardPath"`
	Aliases        []string  `json:"aliases"`
	Blocked        bool      `json:"blocked,omitempty"` // its destination is on the blocklist
	Owner          string    `json:"owner,omitempty"`
	Team           string    `json:"team,omitempty"`
	DeletedAt      time.Time `json:"deletedAt,omitzero"` // of a link in the trash
	ManageToken    string    `json:"manageToken,omitempty"`
	HasPassword    bool      `json:"hasPassword"`
	Behaviour
}

// LinkPath returns the path of a slug's resource.
func LinkPath(slug string) string { return "/api/v1/links/" + url.PathEscape(slug) }

// Create is the body of a create.
type Create struct {
	Destination    string   `json:"destination"`
	Slug           string   `json:"slug,omitempty"`
	ExpiresAt      string   `json:"expiresAt,omitempty"`
	Reuse          bool     `json:"reuse,omitempty"`
	Title          string   `json:"title,omitempty"`
	Tags           []string `json:"tags,omitempty"`
	RedirectStatus int      `json:"redirectStatus,omitempty"`
	ForwardQuery   bool     `json:"forwardQuery,omitempty"`
	Team           string   `json:"team,omitempty"` // by default that of the key

	Domain      string   `json:"domain,omitempty"` // a registered host
	ForwardPath bool     `json:"forwardPath,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`

	TTL         string    `json:"ttl,omitempty"` // a duration such as 12h, in place of ExpiresAt
	StartsAt    TimeText  `json:"startsAt,omitempty"`
	MaxVisits   uint64    `json:"maxVisits,omitempty"`
	Password    string    `json:"password,omitempty"`
	FallbackURL string    `json:"fallbackUrl,omitempty"`
	Rules       []Rule    `json:"rules,omitempty"`
	Split       []Variant `json:"split,omitempty"`
	Card        Card      `json:"card,omitzero"`
	QueryMode   string    `json:"queryMode,omitempty"`

	// IdempotencyKey makes Client.Create safe to call again within 24 hours. If it is empty, each call has a random one.
	IdempotencyKey string `json:"-"`
}

// Edit is the body of an edit. A field that is left out stays as it is; null resets any but Destination.
type Edit struct {
	Destination    Optional[string]   `json:"destination,omitzero"`
	ExpiresAt      Optional[TimeText] `json:"expiresAt,omitzero"`
	Title          Optional[string]   `json:"title,omitzero"`
	Tags           Optional[[]string] `json:"tags,omitzero"`
	RedirectStatus Optional[int]      `json:"redirectStatus,omitzero"`
	ForwardQuery   Optional[bool]     `json:"forwardQuery,omitzero"`
	Team           Optional[string]   `json:"team,omitzero"` // moves the link
	ForwardPath    Optional[bool]     `json:"forwardPath,omitzero"`
	Aliases        Optional[[]string] `json:"aliases,omitzero"`

	StartsAt    Optional[TimeText]  `json:"startsAt,omitzero"`
	MaxVisits   Optional[*uint64]   `json:"maxVisits,omitzero"` // nil is no limit
	Password    Optional[string]    `json:"password,omitzero"`
	FallbackURL Optional[string]    `json:"fallbackUrl,omitzero"`
	Rules       Optional[[]Rule]    `json:"rules,omitzero"`
	Split       Optional[[]Variant] `json:"split,omitzero"`
	Card        Optional[Card]      `json:"card,omitzero"`
	QueryMode   Optional[string]    `json:"queryMode,omitzero"`
}

// IsEmpty reports whether the edit names no field.
func (e Edit) IsEmpty() bool { return reflect.ValueOf(e).IsZero() }

// LinkPage is a page of a list. NextCursor is null at the end.
type LinkPage struct {
	Links      []Link  `json:"links"`
	NextCursor *string `json:"nextCursor"`
	// AsOf is when an order by clicks was worked out, if that was before the request.
	AsOf time.Time `json:"asOf,omitzero"`
	// Partial means that some partitions lacked a majority, so links may be missing, outdated or deleted since.
	Partial bool `json:"partial,omitempty"`
}

// The orders of a list.
const (
	SortByCreated = "created"
	SortByClicks  = "clicks"
)
