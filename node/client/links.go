package client

import (
	"net/url"
	"reflect"
	"time"
)

// PublicLink is what anyone may read of a link.
type PublicLink struct {
	Slug        string     `json:"slug"`
	ShortURL    string     `json:"shortUrl"`
	Destination string     `json:"destination"`
	ExpiresAt   *time.Time `json:"expiresAt"`
}

// Link is what its owner may read.
type Link struct {
	PublicLink
	CreatedAt      time.Time `json:"createdAt,omitzero"`
	Title          string    `json:"title"`
	Tags           []string  `json:"tags"`
	RedirectStatus int       `json:"redirectStatus"`
	ForwardQuery   bool      `json:"forwardQuery"`
	Blocked        bool      `json:"blocked,omitempty"` // its destination is on the blocklist
	Owner          string    `json:"owner,omitempty"`
	Team           string    `json:"team,omitempty"`
	DeletedAt      time.Time `json:"deletedAt,omitzero"` // of a link in the trash
	ManageToken    string    `json:"manageToken,omitempty"`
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
}

// IsEmpty reports whether the edit names no field.
func (e Edit) IsEmpty() bool { return reflect.ValueOf(e).IsZero() }

// LinkPage is a page of a list. NextCursor is null at the end.
type LinkPage struct {
	Links      []Link  `json:"links"`
	NextCursor *string `json:"nextCursor"`
}
