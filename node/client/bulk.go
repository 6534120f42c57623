package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/slugring/slugring/node/client/code"
)

// NoTeam stands for the lack of a team where an empty name means any team, or the default one.
const NoTeam = "-"

// Bulk is one change to many links, which Slugs or Filter selects. Sending it again changes nothing more.
type Bulk struct {
	Slugs  []string    `json:"slugs,omitempty"`
	Domain string      `json:"domain,omitempty"` // of Slugs
	Filter *BulkFilter `json:"filter,omitempty"`

	AddTags    []string `json:"addTags,omitempty"`
	RemoveTags []string `json:"removeTags,omitempty"`
	Set        Edit     `json:"set,omitzero"` // its ExpiresAt may be "now"
	Delete     bool     `json:"delete,omitempty"`
	Restore    bool     `json:"restore,omitempty"` // undoes deletes; Filter then searches the trash

	BulkStep
}

// BulkStep is one of the calls that a change by filter takes.
type BulkStep struct {
	DryRun bool   `json:"dryRun,omitempty"`
	Limit  int    `json:"limit,omitempty"`  // the most links for this call: 10,000 by default and at most
	Cursor string `json:"cursor,omitempty"` // the NextCursor of the call before
}

// BulkFilter selects links as a list does. If it has no other field, it needs All.
type BulkFilter struct {
	Text   string   `json:"q,omitempty"`
	Tag    string   `json:"tag,omitempty"` // one more of Tags
	Tags   []string `json:"tags,omitempty"`
	Team   string   `json:"team,omitempty"`
	Owner  string   `json:"owner,omitempty"`
	Domain string   `json:"domain,omitempty"`
	All    bool     `json:"all,omitempty"`
}

// BulkResult counts what one call did, or with DryRun would do. Matched is the sum of the next three.
type BulkResult struct {
	DryRun    bool          `json:"dryRun"`
	Matched   int           `json:"matched"`
	Changed   int           `json:"changed"`
	Unchanged int           `json:"unchanged"`
	Failed    int           `json:"failed"`
	Failures  []BulkFailure `json:"failures"` // the first MaxBulkFailures
	// NextCursor is null once a filter has no more links.
	NextCursor *string `json:"nextCursor"`
}

// MaxBulkFailures is the most failures that a BulkResult describes.
const MaxBulkFailures = 1000

// BulkFailure has the refusal that a single call for the link would get.
type BulkFailure struct {
	Slug   string      `json:"slug"`
	Domain string      `json:"domain,omitempty"`
	Status int         `json:"status"`
	Detail string      `json:"detail"`
	Field  string      `json:"field,omitempty"`
	Code   code.Code   `json:"code"`
	Values code.Values `json:"values,omitzero"`
}

// Claims is the body of a claim, which makes anonymous links the caller's or Team's.
type Claims struct {
	Links []Claim `json:"links"`
	Team  string  `json:"team,omitempty"`
}

// Claim is an anonymous link and its manage token.
type Claim struct {
	Slug        string `json:"slug"`
	Domain      string `json:"domain,omitempty"`
	ManageToken string `json:"manageToken"`
}

// TagQuery asks for a page of tags. No field is needed.
type TagQuery struct {
	Prefix, Team, Cursor string
	Limit                int
	NoCounts             bool // quicker, for completion
}

// TagPage is tags in order. NextCursor is null at the end.
type TagPage struct {
	Tags       []TagCount `json:"tags"`
	NextCursor *string    `json:"nextCursor"`
}

// TagCount is a tag, and how many links have it.
type TagCount struct {
	Tag   string `json:"tag"`
	Links int    `json:"links,omitempty"`
	More  bool   `json:"more,omitempty"` // it has more links than were counted
}

// TagRename replaces a tag on the links of the caller, or of one team.
type TagRename struct {
	From string `json:"from"`
	To   string `json:"to"`
	Team string `json:"team,omitempty"`
	BulkStep
}

// Bulk changes many links. By filter, call it again with each NextCursor.
func (c *Client) Bulk(ctx context.Context, bulk Bulk) (result BulkResult, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/bulk", bulk, &result)
	return result, err
}

// Claim makes anonymous links the caller's.
func (c *Client) Claim(ctx context.Context, claims Claims) (result BulkResult, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/claim", claims, &result)
	return result, err
}

// Tags reads a page of the tags of the links that the caller may list.
func (c *Client) Tags(ctx context.Context, query TagQuery) (page TagPage, err error) {
	values := url.Values{"prefix": {query.Prefix}, "team": {query.Team}, "cursor": {query.Cursor}, "counts": {strconv.FormatBool(!query.NoCounts)}}
	setLimit(values, query.Limit)
	err = c.Call(ctx, http.MethodGet, "/api/v1/tags?"+values.Encode(), nil, &page)
	return page, err
}

// RenameTag renames a tag. Call it again with each NextCursor.
func (c *Client) RenameTag(ctx context.Context, rename TagRename) (result BulkResult, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/tags/rename", rename, &result)
	return result, err
}
