package viral

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/store"
)

const claimFormat = 1

var errClaimed = errors.New("claimed within the quiet period")

func claimKey(link uint64) string { return store.ViralClaims.Key(fmt.Sprintf("%016x", link)) }

// raise sends a link's alert unless another has been raised lately, and returns what is left of its quiet period.
func (w *Watcher) raise(ctx context.Context, surge clicks.Ranked) (quietFor time.Duration) {
	at, won, err := w.claimWithRetries(ctx, surge.Link)
	if err != nil {
		w.lost.Add(1)
		w.logger.Warn("dropped a viral alert: the cluster could not record it", "slug", surge.Slug, "visits", surge.Count, "error", err)
		return 0
	}
	if won {
		if err := w.tell(ctx, surge, at); err != nil {
			w.lost.Add(1)
			w.logger.Warn("a viral alert was not delivered; check --viral-webhook", "slug", surge.Slug, "visits", surge.Count, "error", err)
		} else {
			w.sent.Add(1)
			w.logger.Info("sent a viral alert", "slug", surge.Slug, "visits", surge.Count)
		}
	}
	return at.Add(w.config.Quiet).Sub(w.counter.Now())
}

func (w *Watcher) claimWithRetries(ctx context.Context, link uint64) (at time.Time, won bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, surgeLasts)
	defer cancel()
	for claimant := rand.Text(); ; {
		if at, won, err = w.claim(ctx, link, claimant); err == nil {
			return at, won, nil
		}
		select {
		case <-ctx.Done():
			return at, false, err
		case <-time.After(checkEvery):
		}
	}
}

// claim returns when the link's current alert was raised, and whether by this
// claimant. That may have been in an earlier call whose outcome was unknown.
func (w *Watcher) claim(ctx context.Context, link uint64, claimant string) (at time.Time, won bool, err error) {
	value, err := w.store.Update(ctx, claimKey(link), func(current kv.Value) ([]byte, error) {
		now := w.counter.Now()
		// A claim from far in the future is a wrong clock's, and must not silence the link until then.
		if at, _ := decodeClaim(current.Data); now.Sub(at).Abs() < w.config.Quiet {
			return nil, errClaimed
		}
		return append(binary.BigEndian.AppendUint64([]byte{claimFormat}, uint64(now.UnixMilli())), claimant...), nil
	})
	if err != nil && !errors.Is(err, errClaimed) {
		return time.Time{}, false, err
	}
	at, by := decodeClaim(value.Data)
	return at, by == claimant, nil
}

func decodeClaim(data []byte) (at time.Time, by string) {
	if len(data) < 9 || data[0] != claimFormat {
		return time.Time{}, ""
	}
	return time.UnixMilli(int64(binary.BigEndian.Uint64(data[1:]))), string(data[9:])
}

func (w *Watcher) tell(ctx context.Context, surge clicks.Ranked, at time.Time) error {
	name := link.ParseCompact(surge.Slug)
	var destination string // the alert is worth sending without it
	if found, err := w.links.Get(ctx, name); err == nil && found.ID == surge.Link {
		name, destination = found.Shown(), found.Destination
	}
	alert := Alert{
		Event: "link.viral", ID: fmt.Sprintf("%016x-%d", surge.Link, at.UnixMilli()), Time: at.UTC().Truncate(time.Second),
		Domain: name.Domain, Slug: name.Slug, Destination: destination, VisitsPerMinute: surge.Count, Threshold: w.config.Rate,
		Text: fmt.Sprintf("The short link %s/%s had %d visits in the last minute.", name.Domain, name.Slug, surge.Count),
	}
	if w.config.BaseURL != "" {
		alert.ShortURL = name.ShortURL(w.config.BaseURL)
	}
	err := w.config.Events.Viral(alert.ID, at, client.ViralEvent{
		Domain: alert.Domain, Slug: alert.Slug, ShortURL: alert.ShortURL, Destination: alert.Destination,
		VisitsPerMinute: alert.VisitsPerMinute, Threshold: alert.Threshold,
	})
	if w.config.Webhook != nil {
		err = errors.Join(err, w.config.Webhook.Send(ctx, alert))
	}
	return err
}
