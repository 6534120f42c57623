package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// EventType is what happened.
type EventType string

// The types of event. A webhook cannot subscribe to WebhookTest, which TestWebhook sends.
const (
	LinkCreated EventType = "link.created"
	LinkUpdated EventType = "link.updated"
	LinkDeleted EventType = "link.deleted"
	LinkClicked EventType = "link.clicked"
	LinkViral   EventType = "link.viral"
	WebhookTest EventType = "webhook.test"
)

// Delivery is the body that a webhook is sent.
type Delivery struct {
	Events []Event `json:"events"`
}

// Event is something that happened once. It may be delivered again, with the same ID.
type Event struct {
	ID   string    `json:"id"`
	Type EventType `json:"type"`
	Time time.Time `json:"time"`
	// Data is a LinkEvent, a ClickEvent or a ViralEvent.
	Data json.RawMessage `json:"data"`
}

// LinkEvent is a link as a create, an edit or a delete left it.
type LinkEvent struct {
	Link
	// Revision puts one link's events in order. It, Action and By are as in the link's history.
	Revision uint64 `json:"revision"`
	Action   string `json:"action"`
	By       string `json:"by,omitempty"`
}

// ClickEvent is one click. Its traits are as in a Visit.
type ClickEvent struct {
	Domain      string `json:"domain,omitempty"`
	Slug        string `json:"slug"`
	Destination string `json:"destination"`     // where the visitor was sent, with any forwarded path and query
	Query       string `json:"query,omitempty"` // of the short link, as it was sent
	Referrer    string `json:"referrer,omitempty"`
	Source      string `json:"source,omitempty"`
	Medium      string `json:"medium,omitempty"`
	Campaign    string `json:"campaign,omitempty"`
	Country     string `json:"country,omitempty"`
	Browser     string `json:"browser,omitempty"`
	System      string `json:"system,omitempty"`
	Device      string `json:"device,omitempty"`
}

// ViralEvent is a link that has passed a rate of visits.
type ViralEvent struct {
	Domain          string `json:"domain,omitempty"`
	Slug            string `json:"slug"`
	ShortURL        string `json:"shortUrl,omitempty"`
	Destination     string `json:"destination,omitempty"`
	VisitsPerMinute uint64 `json:"visitsPerMinute"`
	Threshold       uint64 `json:"threshold"`
}

// NewWebhook is the body that creates a webhook.
type NewWebhook struct {
	URL         string      `json:"url"`
	Events      []EventType `json:"events"`
	Description string      `json:"description,omitempty"`
}

// WebhookEdit changes a webhook. A field that is left out stays as it is.
type WebhookEdit struct {
	URL         Optional[string]      `json:"url,omitzero"`
	Events      Optional[[]EventType] `json:"events,omitzero"`
	Description Optional[string]      `json:"description,omitzero"`
	Paused      Optional[bool]        `json:"paused,omitzero"`
}

// Webhook is where some types of event are sent.
type Webhook struct {
	ID          string      `json:"id"`
	URL         string      `json:"url"`
	Events      []EventType `json:"events"`
	Description string      `json:"description"`
	Paused      bool        `json:"paused"` // its events wait
	CreatedAt   time.Time   `json:"createdAt"`
	Secret      string      `json:"secret,omitempty"` // only when it is made
	WebhookStatus
	// Partial means that a node did not answer, so the status lacks its share.
	Partial bool `json:"partial,omitempty"`
}

// WebhookStatus is how deliveries are going. All but Backlog counts from each node's start.
type WebhookStatus struct {
	Backlog   uint64 `json:"backlog"` // events that wait on disk
	Delivered uint64 `json:"delivered"`
	Dropped   uint64 `json:"dropped"`  // events that waited for a day, or found no room
	Failures  uint64 `json:"failures"` // attempts
	// Failing means that some node's last attempt failed.
	Failing         bool      `json:"failing"`
	LastError       string    `json:"lastError,omitempty"`
	LastErrorAt     time.Time `json:"lastErrorAt,omitzero"`
	LastDeliveredAt time.Time `json:"lastDeliveredAt,omitzero"`
}

// Webhooks is all of a cluster's, oldest first.
type Webhooks struct {
	Webhooks []Webhook `json:"webhooks"`
}

// WebhookTrial is what became of a test event.
type WebhookTrial struct {
	Delivered    bool   `json:"delivered"`
	Status       int    `json:"status,omitempty"` // of the receiver's answer, if it gave one
	Error        string `json:"error,omitempty"`
	Milliseconds int64  `json:"milliseconds"`
}

const webhooksPath = "/api/v1/webhooks"

func webhookPath(id string) string { return webhooksPath + "/" + url.PathEscape(id) }

// CreateWebhook makes a webhook. Only this answer has its secret.
func (c *Client) CreateWebhook(ctx context.Context, create NewWebhook) (webhook Webhook, err error) {
	err = c.Call(ctx, http.MethodPost, webhooksPath, create, &webhook)
	return webhook, err
}

// Webhooks lists the webhooks.
func (c *Client) Webhooks(ctx context.Context) (webhooks Webhooks, err error) {
	err = c.Call(ctx, http.MethodGet, webhooksPath, nil, &webhooks)
	return webhooks, err
}

// Webhook reads one.
func (c *Client) Webhook(ctx context.Context, id string) (webhook Webhook, err error) {
	err = c.Call(ctx, http.MethodGet, webhookPath(id), nil, &webhook)
	return webhook, err
}

// EditWebhook changes one.
func (c *Client) EditWebhook(ctx context.Context, id string, edit WebhookEdit) (webhook Webhook, err error) {
	err = c.Call(ctx, http.MethodPatch, webhookPath(id), edit, &webhook)
	return webhook, err
}

// RotateWebhook gives one a new secret. For a day, deliveries are signed with the old one too.
func (c *Client) RotateWebhook(ctx context.Context, id string) (webhook Webhook, err error) {
	err = c.Call(ctx, http.MethodPost, webhookPath(id)+"/rotate", nil, &webhook)
	return webhook, err
}

// DeleteWebhook deletes one, and the events that wait for it.
func (c *Client) DeleteWebhook(ctx context.Context, id string) error {
	return c.Call(ctx, http.MethodDelete, webhookPath(id), nil, nil)
}

// TestWebhook sends one a test event, once. A failure of the receiver is in the trial, and is no error.
func (c *Client) TestWebhook(ctx context.Context, id string) (trial WebhookTrial, err error) {
	err = c.Call(ctx, http.MethodPost, webhookPath(id)+"/test", nil, &trial)
	return trial, err
}
