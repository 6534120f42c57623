package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

type webhookCommands struct {
	Add    webhookAddCommand    `cmd:"" aliases:"create" help:"Add a webhook, and print its secret."`
	List   webhookListCommand   `cmd:"" help:"List the webhooks, with their backlogs and last errors."`
	Show   webhookShowCommand   `cmd:"" help:"Show one webhook."`
	Edit   webhookEditCommand   `cmd:"" help:"Change, pause or resume a webhook."`
	Test   webhookTestCommand   `cmd:"" help:"Send a webhook a test event."`
	Rotate webhookRotateCommand `cmd:"" help:"Give a webhook a new secret."`
	Remove webhookRemoveCommand `cmd:"" aliases:"delete" help:"Remove a webhook, and the events that wait for it."`
}

func (*webhookCommands) Help() string {
	return `These commands need the admin token. Example:

    slugring webhook add https://hooks.example.com/slugring --event link.created,link.clicked --token $TOKEN`
}

// webhookID can stand in a path, where none or dots alone would lead to another route.
type webhookID string

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *webhookID) UnmarshalText(text []byte) error {
	if *id = webhookID(strings.TrimSpace(string(text))); strings.Trim(string(*id), ".") == "" {
		return errors.New("give a webhook's id, as `slugring webhook list` shows it")
	}
	return nil
}

type webhookAddCommand struct {
	Receiver    string             `arg:"" help:"The URL to send events to."`
	Event       []client.EventType `env:"-" required:"" aliases:"events" placeholder:"TYPE" help:"link.created, link.updated, link.deleted, link.clicked or link.viral."`
	Description string             `env:"-" placeholder:"TEXT" help:"What it is for."`
	Connection
}

func (w *webhookAddCommand) Run(c *console) error {
	added, err := w.client().CreateWebhook(c.ctx, client.NewWebhook{URL: w.Receiver, Events: w.Event, Description: w.Description})
	if err != nil {
		return err
	}
	return c.printSecret(added, w.JSON)
}

func (c *console) printSecret(webhook client.Webhook, asJSON bool) error {
	if asJSON {
		return c.printJSON(webhook)
	}
	fmt.Fprintf(c.stderr, "The secret of the webhook %s is shown only this once:\n", webhook.ID)
	_, err := fmt.Fprintln(c.stdout, webhook.Secret)
	return err
}

type webhookListCommand struct{ Connection }

func (w *webhookListCommand) Run(c *console) error {
	list, err := w.client().Webhooks(c.ctx)
	switch {
	case err != nil:
		return err
	case w.JSON:
		return c.printJSON(list)
	case len(list.Webhooks) == 0:
		fmt.Fprintln(c.stderr, "No webhooks.")
		return nil
	}
	return c.printWebhooks(list.Webhooks...)
}

type webhookShowCommand struct {
	ID webhookID `arg:"" help:"The webhook's id."`
	Connection
}

func (w *webhookShowCommand) Run(c *console) error {
	webhook, err := w.client().Webhook(c.ctx, string(w.ID))
	switch {
	case err != nil:
		return err
	case w.JSON:
		return c.printJSON(webhook)
	}
	return c.printWebhooks(webhook)
}

func (c *console) printWebhooks(webhooks ...client.Webhook) error {
	rows := [][]string{{"ID", "STATE", "BACKLOG", "DELIVERED", "DROPPED", "EVENTS", "URL"}}
	for _, w := range webhooks {
		state := "ok"
		if w.Paused {
			state = "paused"
		} else if w.Failing {
			state = "failing"
		}
		events := make([]string, len(w.Events))
		for i, event := range w.Events {
			events[i] = string(event)
		}
		rows = append(rows, []string{w.ID, state, grouped(w.Backlog), grouped(w.Delivered), grouped(w.Dropped), strings.Join(events, ","), w.URL})
	}
	err := c.printTable(rows)
	for _, w := range webhooks {
		if w.LastError != "" {
			fmt.Fprintf(c.stderr, "%s last failed at %s: %s\n", w.ID, w.LastErrorAt.Format(time.RFC3339), w.LastError)
		}
	}
	if webhooks[0].Partial {
		fmt.Fprintln(c.stderr, "A node did not answer, so its events are not counted.")
	}
	return err
}

type webhookEditCommand struct {
	ID          webhookID          `arg:"" help:"The webhook's id."`
	Receiver    *string            `env:"-" placeholder:"URL" help:"A new URL to send events to."`
	Event       []client.EventType `env:"-" aliases:"events" placeholder:"TYPE" help:"The types of event, in place of those it has."`
	Description *string            `env:"-" placeholder:"TEXT" help:"What it is for."`
	Pause       bool               `env:"-" xor:"state" help:"Keep its events, for a day at most, and send none."`
	Resume      bool               `env:"-" xor:"state" help:"Send them again."`
	Connection
}

func (w *webhookEditCommand) Run(c *console) error {
	edit := client.WebhookEdit{
		Events: client.Optional[[]client.EventType]{Value: w.Event, Set: len(w.Event) > 0},
		Paused: client.Optional[bool]{Value: w.Pause, Set: w.Pause || w.Resume},
	}
	if w.Receiver != nil {
		edit.URL = client.Optional[string]{Value: *w.Receiver, Set: true}
	}
	if w.Description != nil {
		edit.Description = client.Optional[string]{Value: *w.Description, Set: true}
	}
	// The API's field is url, so --url may well hold the new receiver, which must not get the token.
	if !edit.URL.Set && !edit.Events.Set && !edit.Description.Set && !edit.Paused.Set {
		return errors.New("nothing to change. Pass --receiver for a new URL (--url names the node), --event, --description, --pause or --resume")
	}
	edited, err := w.client().EditWebhook(c.ctx, string(w.ID), edit)
	if err != nil {
		return err
	}
	if w.JSON {
		return c.printJSON(edited)
	}
	return c.printWebhooks(edited)
}

type webhookTestCommand struct {
	ID webhookID `arg:"" help:"The webhook's id."`
	Connection
}

func (w *webhookTestCommand) Run(c *console) error {
	trial, err := w.client().TestWebhook(c.ctx, string(w.ID))
	if err == nil && w.JSON {
		err = c.printJSON(trial)
	} else if trial.Delivered {
		_, err = fmt.Fprintf(c.stdout, "The receiver answered %d in %d ms.\n", trial.Status, trial.Milliseconds)
	}
	if err == nil && !trial.Delivered {
		return errors.New("the test event was not delivered: " + trial.Error)
	}
	return err
}

type webhookRotateCommand struct {
	ID webhookID `arg:"" help:"The webhook's id."`
	Connection
}

func (w *webhookRotateCommand) Run(c *console) error {
	rotated, err := w.client().RotateWebhook(c.ctx, string(w.ID))
	if err != nil {
		return err
	}
	return c.printSecret(rotated, w.JSON)
}

type webhookRemoveCommand struct {
	ID webhookID `arg:"" help:"The webhook's id."`
	Connection
}

func (w *webhookRemoveCommand) Run(c *console) error {
	if err := w.client().DeleteWebhook(c.ctx, string(w.ID)); err != nil {
		return err
	}
	return c.printDone(w.JSON, map[string]string{"removed": string(w.ID)}, "Removed the webhook "+string(w.ID)+".")
}
