// Package v1 is slugring's own HTTP API, under /api/v1. Each file adds a group of routes, whose OpenAPI
// fragment is in the folder openapi. This file converts between a link's JSON and its stored form.
package v1

import (
	"cmp"
	"context"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// View returns l as its owner sees it. baseURL has no trailing slash.
func View(baseURL string, l link.Link) client.Link {
	shown := l.Shown()
	view := client.Link{
		PublicLink: client.PublicLink{Slug: shown.Slug, Domain: l.Domain, ShortURL: shown.ShortURL(baseURL), Destination: l.Destination},
		CreatedAt:  l.CreatedAt.Truncate(time.Second), Title: l.Title, Tags: append([]string{}, l.Tags...),
		RedirectStatus: l.RedirectStatus, ForwardQuery: l.ForwardQuery, Owner: string(l.Owner),
		ForwardPath: l.ForwardPath, Aliases: append([]string{}, l.OtherSlugs()...),
		Team: l.Team, DeletedAt: l.DeletedAt.Truncate(time.Second),
	}
	view.Behaviour, view.HasPassword = viewBehaviour(&l.Behaviour), l.PasswordHash != ""
	if !l.ExpiresAt.IsZero() {
		view.ExpiresAt = new(l.ExpiresAt)
	}
	return view
}

func exported(baseURL string, l link.Link, clicks uint64) client.ExportedLink {
	view := View(baseURL, l)
	return client.ExportedLink{
		Slug: view.Slug, ShortURL: view.ShortURL, Destination: view.Destination, Title: view.Title, Tags: view.Tags,
		CreatedAt: l.CreatedAt, ExpiresAt: view.ExpiresAt, Clicks: clicks, Domain: view.Domain, ForwardPath: view.ForwardPath, Aliases: view.Aliases,
		RedirectStatus: view.RedirectStatus, ForwardQuery: view.ForwardQuery, Team: view.Team, Behaviour: view.Behaviour, HasPassword: view.HasPassword,
	}
}

// Draft returns what a create asks for. requestHost is as links.Draft.Host.
func Draft(create client.Create, requestHost string) (links.Draft, error) {
	expiresAt, err := input.Expiry(create.ExpiresAt)
	draft := links.Draft{Name: link.Name{Domain: create.Domain, Slug: create.Slug}, Reuse: create.Reuse, Host: requestHost, Options: link.Options{
		Destination: create.Destination, ExpiresAt: expiresAt, Title: create.Title, Tags: create.Tags,
		RedirectStatus: create.RedirectStatus, ForwardQuery: create.ForwardQuery, Team: create.Team,
		ForwardPath: create.ForwardPath, Aliases: create.Aliases,
	}}
	err = cmp.Or(err, draftBehaviour(&draft, create))
	return draft, err
}

// changeOf returns what an edit does to a link's options.
func changeOf(ctx context.Context, hash hashFunc, edit client.Edit) (func(*link.Options), error) {
	if edit.IsEmpty() {
		return nil, refusal.BadInput("the edit names no field; send one that can change, such as destination, expiresAt, title or tags").WithCode(code.EditEmpty)
	}
	expiresAt, err := input.Expiry(string(edit.ExpiresAt.Value))
	if err != nil {
		return nil, err
	}
	changeBehaviour, err := behaviourChange(ctx, hash, edit)
	return func(o *link.Options) {
		changeBehaviour(&o.Behaviour)
		setIfGiven(&o.Destination, edit.Destination)
		setIfGiven(&o.ExpiresAt, client.Optional[time.Time]{Value: expiresAt, Set: edit.ExpiresAt.Set})
		setIfGiven(&o.Title, edit.Title)
		setIfGiven(&o.Tags, edit.Tags)
		setIfGiven(&o.RedirectStatus, edit.RedirectStatus)
		setIfGiven(&o.ForwardQuery, edit.ForwardQuery)
		setIfGiven(&o.Team, edit.Team)
		setIfGiven(&o.ForwardPath, edit.ForwardPath)
		setIfGiven(&o.Aliases, edit.Aliases)
	}, err
}

func setIfGiven[T any](field *T, given client.Optional[T]) {
	if given.Set {
		*field = given.Value
	}
}
