package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const (
	maxURLBytes, maxDescription = 2048, 200
	// oldSecretLasts gives the receiver time to learn the new one.
	oldSecretLasts = 24 * time.Hour
)

var eventTypes = []client.EventType{client.LinkCreated, client.LinkUpdated, client.LinkDeleted, client.LinkClicked, client.LinkViral}

// record is a webhook as it is stored, under its ID.
type record struct {
	URL         string             `json:"url"`
	Events      []client.EventType `json:"events"`
	Description string             `json:"description"`
	Paused      bool               `json:"paused"`
	CreatedAt   time.Time          `json:"createdAt"`
	Secret      string             `json:"secret"`
	OldSecret   string             `json:"oldSecret"`
	RotatedAt   time.Time          `json:"rotatedAt"`
}

func (r *record) view(id string) client.Webhook {
	return client.Webhook{ID: id, URL: r.URL, Events: r.Events, Description: r.Description, Paused: r.Paused, CreatedAt: r.CreatedAt.Truncate(time.Second)}
}

// check also brings the fields into their stored form.
func (r *record) check() error {
	r.URL, r.Description = strings.TrimSpace(r.URL), strings.TrimSpace(r.Description)
	parsed, err := url.Parse(r.URL)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || len(r.URL) > maxURLBytes {
		return refusal.InField("url", refusal.BadInput("url must start with https:// or http:// and a host, and have at most %d bytes", maxURLBytes).
			WithCode(code.WebhookURLInvalid))
	}
	if utf8.RuneCountInString(r.Description) > maxDescription || strings.ContainsFunc(r.Description, unicode.IsControl) {
		return refusal.InField("description", refusal.BadInput("description is one line of at most %d characters", maxDescription))
	}
	const choices = "link.created, link.updated, link.deleted, link.clicked or link.viral"
	wanted := map[client.EventType]bool{}
	for _, typed := range r.Events {
		event := client.EventType(strings.ToLower(strings.TrimSpace(string(typed))))
		if wanted[event] = true; !slices.Contains(eventTypes, event) {
			return refusal.InField("events", refusal.BadInput("there is no event %s; use %s", refusal.Quoted(string(typed)), choices))
		}
	}
	if r.Events = slices.DeleteFunc(slices.Clone(eventTypes), func(event client.EventType) bool { return !wanted[event] }); len(r.Events) == 0 {
		return refusal.InField("events", refusal.BadInput("events needs one or more of %s", choices).WithCode(code.WebhookEventsMissing))
	}
	return nil
}

func newSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

func unknown(id string) error {
	return refusal.New(refusal.NotFound, "no webhook has the id %s", refusal.Quoted(id)).WithCode(code.WebhookUnknown)
}

// Create stores a webhook, and returns it with its secret.
func (s *Service) Create(ctx context.Context, create client.NewWebhook) (client.Webhook, error) {
	made := record{URL: create.URL, Events: create.Events, Description: create.Description, CreatedAt: s.config.Now().UTC(), Secret: newSecret()}
	if err := cmp.Or(made.check(), store.RequireLevel(s.config.Store, store.Webhooks.Level, "a webhook")); err != nil {
		return client.Webhook{}, err
	}
	id := "wh_" + strings.ToLower(rand.Text()[:12])
	_, err := s.records.Update(ctx, id, func(stored *record, _ bool) error {
		*stored = made
		return nil
	})
	view := made.view(id)
	view.Secret = made.Secret
	return view, err
}

// Edit changes a webhook. The events that wait for it go to its new URL.
func (s *Service) Edit(ctx context.Context, id string, edit client.WebhookEdit) (client.Webhook, error) {
	return s.change(ctx, id, func(stored *record) error {
		setIfGiven(&stored.URL, edit.URL)
		setIfGiven(&stored.Events, edit.Events)
		setIfGiven(&stored.Description, edit.Description)
		setIfGiven(&stored.Paused, edit.Paused)
		return stored.check()
	})
}

func setIfGiven[T any](field *T, given client.Optional[T]) {
	if given.Set {
		*field = given.Value
	}
}

// Rotate gives a webhook a new secret, and returns it with that.
func (s *Service) Rotate(ctx context.Context, id string) (client.Webhook, error) {
	secret := newSecret()
	view, err := s.change(ctx, id, func(stored *record) error {
		stored.Secret, stored.OldSecret, stored.RotatedAt = secret, stored.Secret, s.config.Now().UTC()
		return nil
	})
	view.Secret = secret
	return view, err
}

func (s *Service) change(ctx context.Context, id string, change func(*record) error) (client.Webhook, error) {
	if _, err := s.find(ctx, id); err != nil {
		return client.Webhook{}, err
	}
	changed, err := s.records.Update(ctx, id, func(stored *record, exists bool) error {
		if !exists {
			return unknown(id)
		}
		return change(stored)
	})
	if err != nil {
		return client.Webhook{}, err
	}
	return s.withStatus(ctx, changed.view(id))[0], nil
}

// Delete removes a webhook. Each node then discards the events that wait for it.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, err := s.find(ctx, id); err != nil {
		return err
	}
	return s.records.Delete(ctx, id, nil)
}

func (s *Service) find(ctx context.Context, id string) (*record, error) {
	found, err := s.records.Newest(ctx, id)
	if err == nil && found == nil {
		err = unknown(id)
	}
	return found, err
}

// Get returns a webhook with its status on all nodes.
func (s *Service) Get(ctx context.Context, id string) (client.Webhook, error) {
	found, err := s.find(ctx, id)
	if err != nil {
		return client.Webhook{}, err
	}
	return s.withStatus(ctx, found.view(id))[0], nil
}

// List is Get for every webhook, oldest first.
func (s *Service) List(ctx context.Context) ([]client.Webhook, error) {
	entries, err := s.records.List(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b collection.Entry[record]) int { return a.Record.CreatedAt.Compare(b.Record.CreatedAt) })
	views := make([]client.Webhook, len(entries))
	for i, entry := range entries {
		views[i] = entry.Record.view(entry.Name)
	}
	return s.withStatus(ctx, views...), nil
}
