package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Create makes a link. It sends an Idempotency-Key, and tries twice more while the outcome is unknown.
func (c *Client) Create(ctx context.Context, create Create) (link Link, err error) {
	err = c.postOnce(ctx, "/api/v1/links", create.IdempotencyKey, create, &link)
	return link, err
}

// Link reads a link. Unless the caller owns it, only its public fields are set.
func (c *Client) Link(ctx context.Context, slug string) (link Link, err error) {
	err = c.Call(ctx, http.MethodGet, LinkPath(slug), nil, &link)
	return link, err
}

// Edit changes a link.
func (c *Client) Edit(ctx context.Context, slug string, edit Edit) (link Link, err error) {
	err = c.Call(ctx, http.MethodPatch, LinkPath(slug), edit, &link)
	return link, err
}

// Delete deletes a link.
func (c *Client) Delete(ctx context.Context, slug string) error {
	return c.Call(ctx, http.MethodDelete, LinkPath(slug), nil, nil)
}

// Purge erases a link and its clicks for good, whether it is live or deleted. Its slug stays its owner's.
func (c *Client) Purge(ctx context.Context, slug string) error {
	return c.Call(ctx, http.MethodDelete, LinkPath(slug)+"?purge=true", nil, nil)
}

// ListQuery asks for a page of the caller's links.
type ListQuery struct {
	Text, Cursor string
	Tags         []string
	Limit        int
	Team         string // keeps to one team, or with NoTeam to links that have none
	Owner        string // admin, key:NAME or user:EMAIL
	Deleted      bool   // the trash
	Sort         string // SortByCreated, unless it is SortByClicks
	WithClicks   bool
	AllowPartial bool // answer with what can be read while some partitions lack a majority
}

// List reads a page of links. It may be short or empty and still have a next cursor.
func (c *Client) List(ctx context.Context, query ListQuery) (page LinkPage, err error) {
	values := url.Values{"q": {query.Text}, "tag": query.Tags, "cursor": {query.Cursor}}
	setLimit(values, query.Limit)
	values.Set("team", query.Team)
	values.Set("owner", query.Owner)
	values.Set("sort", query.Sort)
	values.Set("withClicks", strconv.FormatBool(query.WithClicks))
	values.Set("partial", strconv.FormatBool(query.AllowPartial))
	values.Set("deleted", strconv.FormatBool(query.Deleted))
	err = c.Call(ctx, http.MethodGet, "/api/v1/links?"+values.Encode(), nil, &page)
	return page, err
}

// Cluster reads the cluster's state.
func (c *Client) Cluster(ctx context.Context) (cluster Cluster, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/cluster", nil, &cluster)
	return cluster, err
}

// RemoveNode begins to take a node out of the roster.
func (c *Client) RemoveNode(ctx context.Context, name string) error {
	return c.Call(ctx, http.MethodDelete, "/api/v1/cluster/nodes/"+url.PathEscape(name), nil, nil)
}

// CreateKey makes an API key.
func (c *Client) CreateKey(ctx context.Context, name string) (key Key, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/keys", NewKey{Name: name}, &key)
	return key, err
}

// RotateKey gives an API key a new token.
func (c *Client) RotateKey(ctx context.Context, name string) (key Key, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/keys/"+url.PathEscape(name)+"/rotate", nil, &key)
	return key, err
}

// RevokeKey stops an API key.
func (c *Client) RevokeKey(ctx context.Context, name string) error {
	return c.Call(ctx, http.MethodDelete, "/api/v1/keys/"+url.PathEscape(name), nil, nil)
}

// Keys lists the API keys.
func (c *Client) Keys(ctx context.Context) (keys Keys, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/keys", nil, &keys)
	return keys, err
}

// Block adds hosts to the blocklist, and returns them as they are stored.
func (c *Client) Block(ctx context.Context, hosts ...string) (added Hosts, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/blocklist", Hosts{Hosts: hosts}, &added)
	return added, err
}

// Unblock takes a host off the blocklist.
func (c *Client) Unblock(ctx context.Context, host string) error {
	return c.Call(ctx, http.MethodDelete, "/api/v1/blocklist/"+url.PathEscape(host), nil, nil)
}

// Blocked lists the blocklist.
func (c *Client) Blocked(ctx context.Context) (hosts Hosts, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/blocklist", nil, &hosts)
	return hosts, err
}
