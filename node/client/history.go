package client

import (
	"context"
	"net/http"
	"time"
)

// History is a link's revisions, newest first. The first is the link as it is now.
type History struct {
	Revisions []Revision `json:"revisions"`
}

// Revision is a link as one change left it.
type Revision struct {
	Revision uint64    `json:"revision"`
	At       time.Time `json:"at"`
	By       string    `json:"by"`     // admin, key:NAME, user:EMAIL or anonymous
	Action   string    `json:"action"` // created, edited, moved, claimed, deleted, restored or reverted
	// Changed names the fields that differ from the revision before, if that is still kept.
	Changed []string `json:"changed"`
	Link    Link     `json:"link"`
}

// RestoreLink is the body of a link's restore. With no Revision it undoes a delete.
type RestoreLink struct {
	Revision *uint64 `json:"revision,omitempty"`
}

// History reads the revisions of a link, which may be in the trash.
func (c *Client) History(ctx context.Context, slug string) (history History, err error) {
	err = c.Call(ctx, http.MethodGet, LinkPath(slug)+"/history", nil, &history)
	return history, err
}

// Undelete brings a link back from the trash, with its clicks.
func (c *Client) Undelete(ctx context.Context, slug string) (link Link, err error) {
	err = c.Call(ctx, http.MethodPost, LinkPath(slug)+"/restore", nil, &link)
	return link, err
}

// Revert gives a link the options of one of its revisions, but for the team.
func (c *Client) Revert(ctx context.Context, slug string, revision uint64) (link Link, err error) {
	err = c.Call(ctx, http.MethodPost, LinkPath(slug)+"/restore", RestoreLink{&revision}, &link)
	return link, err
}
