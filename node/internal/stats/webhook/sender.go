package webhook

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client"
)

const (
	// retryFor is how long an event is kept for a receiver that does not take it.
	retryFor           = 24 * time.Hour
	minPause, maxPause = time.Second, 10 * time.Minute
	// parallelClicks is how many batches of clicks are in flight to a receiver that works. Changes go one at a time, in order.
	parallelClicks = 8
	warnEvery      = time.Minute
)

// sender delivers one queue.
type sender struct {
	*Service
	queue *queue

	failingSince time.Time // zero while the receiver works
	retryAt      time.Time
	failedAs     *record // the webhook at the last failure; an edit ends the pause
	warnedAt     time.Time
	dropped      uint64 // as last logged
}

// attend delivers a queue until ctx ends or its webhook is deleted.
func (s *Service) attend(ctx context.Context, q *queue) {
	sender := &sender{Service: s, queue: q}
	ticker := time.NewTicker(saveClicksEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		webhook := s.records.Get(q.webhook)
		if webhook == nil && sender.clearIfDeleted(ctx) {
			return
		}
		if webhook != nil && sender.step(ctx, webhook) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-q.wake:
		}
	}
}

// clearIfDeleted asks a majority first, since this node's copy of the webhooks may be behind its outbox.
func (s *sender) clearIfDeleted(ctx context.Context) bool {
	if webhook, err := s.records.Newest(ctx, s.queue.webhook); err != nil || webhook != nil {
		return false
	}
	if s.queue.discard(func(time.Time) bool { return true }) != nil {
		return false
	}
	s.outbox.forget(s.queue)
	return true
}

// step makes an attempt if one is due, and reports whether the next is due at once.
func (s *sender) step(ctx context.Context, webhook *record) bool {
	s.warnOfDrops()
	s.queue.paused.Store(webhook.Paused)
	retryNow := s.queue.retry.Swap(false) || webhook != s.failedAs
	if s.queue.currentStatus().Backlog == 0 || time.Now().Before(s.retryAt) && !retryNow {
		return false
	}
	if webhook.Paused {
		s.retryAt, s.failedAs = time.Now().Add(maxPause), webhook
		s.dropExpired()
		return false
	}
	limit := parallelClicks
	if !s.failingSince.IsZero() {
		limit = 1
	}
	batches, err := s.queue.next(limit)
	if err == nil && len(batches) == 0 {
		return false // they are counted, and still being written
	}
	var wait time.Duration
	if err == nil {
		wait, err = s.deliver(ctx, webhook, batches)
	}
	if err != nil && ctx.Err() == nil {
		s.failed(webhook, err, wait)
	} else if err == nil {
		s.succeeded()
	}
	return err == nil
}

// deliver sends batches at once, and removes those that are accepted. It returns a failure of one that is not.
func (s *sender) deliver(ctx context.Context, webhook *record, batches []stored) (wait time.Duration, err error) {
	outcomes := make([]outcome, len(batches))
	var posts sync.WaitGroup
	for i := range batches {
		posts.Go(func() {
			body, err := batches[i].body()
			if outcomes[i].err = err; err == nil {
				outcomes[i] = s.post(ctx, webhook, body)
			}
		})
	}
	posts.Wait()
	var accepted []stored
	for i, outcome := range outcomes {
		if outcome.err == nil {
			accepted = append(accepted, batches[i])
		} else {
			wait, err = outcome.retryAfter, outcome.err
		}
	}
	events, fault := s.queue.remove(accepted)
	if events > 0 {
		s.queue.update(func(status *client.WebhookStatus) {
			status.Delivered, status.LastDeliveredAt = status.Delivered+events, s.config.Now().UTC().Truncate(time.Second)
		})
	}
	return wait, cmp.Or(fault, err)
}

func (s *sender) succeeded() {
	if !s.failingSince.IsZero() {
		s.config.Log.Info("a webhook takes events again", "webhook", s.queue.webhook)
	}
	s.failingSince, s.retryAt = time.Time{}, time.Time{}
	s.queue.update(func(status *client.WebhookStatus) { status.Failing = false })
}

func (s *sender) failed(webhook *record, err error, asked time.Duration) {
	if s.failingSince.IsZero() {
		s.failingSince = time.Now()
		s.config.Log.Warn("a webhook does not take its events; they are kept for a day", "webhook", s.queue.webhook, "error", err)
	}
	s.retryAt, s.failedAs = time.Now().Add(pause(time.Since(s.failingSince), asked)), webhook
	s.queue.update(func(status *client.WebhookStatus) {
		status.Failures++
		status.Failing, status.LastError, status.LastErrorAt = true, err.Error(), s.config.Now().UTC().Truncate(time.Second)
	})
	s.dropExpired()
}

// pause backs off exponentially: it is about a quarter of the outage so far, so a receiver that is back is found soon.
func pause(outage, asked time.Duration) time.Duration {
	return min(max(minPause, outage/5+rand.N(outage/10+1), asked), maxPause)
}

func (s *sender) dropExpired() {
	oldest := s.config.Now().Add(-retryFor)
	if err := s.queue.discard(func(queued time.Time) bool { return queued.Before(oldest) }); err != nil {
		s.config.Log.Error("cannot drop a webhook's old events", "webhook", s.queue.webhook, "error", err)
	}
}

func (s *sender) warnOfDrops() {
	if dropped := s.queue.currentStatus().Dropped; dropped > s.dropped && time.Since(s.warnedAt) > warnEvery {
		s.config.Log.Warn("dropped a webhook's events: they waited for a day, or its queue or the disk is full", "webhook", s.queue.webhook, "events", dropped-s.dropped)
		s.dropped, s.warnedAt = dropped, time.Now()
	}
}
