// Package webhook sends events to the receivers that an admin has named, signed as Standard Webhooks says.
//
// Every node knows every webhook, and has an outbox on its own disk for the events that happen on it. A webhook has
// two queues there, so that a flood of clicks neither delays a link's changes nor crowds them out.
package webhook

import (
	"context"
	"iter"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const (
	maxWebhooks = 32
	// DefaultQueueBytes holds some 600,000 changes, or 2 million clicks.
	DefaultQueueBytes = 256 << 20
	// saveClicksEvery is also how soon a node acts on a change to the webhooks.
	saveClicksEvery = 250 * time.Millisecond
	// lastDeliveries is how long a stop waits for receivers that are keeping up. A node that is removed has no next start.
	lastDeliveries = 3 * time.Second
)

// Config is what a Service needs of its node.
type Config struct {
	Store       *kv.Store
	Collections *collection.Registry
	// Now is the time that a majority agrees on, so that one wrong clock discards no event.
	Now func() time.Time
	// View returns a link as the API shows it.
	View       func(link.Link) client.Link
	QueueBytes int64 // the bound on each queue
	Log        *slog.Logger
}

// Service is one node's part in sending events.
type Service struct {
	config      Config
	records     *collection.Collection[record]
	subscribers *collection.Derived[subscribers]
	client      *http.Client
	outbox      *outbox
	changes     changeLog
	clicks      clickBuffer
}

// subscribers is the IDs of the webhooks that take each type of event.
type subscribers struct {
	byType map[client.EventType][]string
	clicks []string // apart, since every redirect asks
}

// Open returns a service that holds the events that the node's last run did not deliver.
func Open(config Config) (s *Service, err error) {
	s = &Service{config: config, client: newClient(), changes: changeLog{writing: make(chan struct{}, 1)}}
	if s.records, err = collection.Open[record](config.Collections, store.Webhooks, maxWebhooks); err != nil {
		return nil, err
	}
	s.subscribers = collection.Derive(s.records, func(all iter.Seq2[string, *record]) subscribers {
		byType := map[client.EventType][]string{}
		for id, webhook := range all {
			for _, event := range webhook.Events {
				byType[event] = append(byType[event], id)
			}
		}
		return subscribers{byType, byType[client.LinkClicked]}
	})
	if s.outbox, err = openOutbox(config.Store, config.QueueBytes); err != nil {
		return nil, err
	}
	config.Store.Handle(statusQuestion, s.answerStatus)
	config.Store.Handle(retryQuestion, s.answerRetry)
	return s, nil
}

// Wants reports whether any webhook takes a type of event.
func (s *Service) Wants(event client.EventType) bool {
	return len(s.subscribers.Get().byType[event]) > 0
}

// Run delivers events until ctx ends, which must be after the last one has happened.
func (s *Service) Run(ctx context.Context) {
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	var senders sync.WaitGroup
	defer s.client.CloseIdleConnections()
	defer senders.Wait()
	defer stop()
	step := func() {
		s.saveClicks()
		for _, q := range s.outbox.unattended() {
			senders.Go(func() { s.attend(sending, q) })
		}
	}
	ticker := time.NewTicker(saveClicksEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-s.outbox.added:
		}
		step()
	}
	for deadline := time.Now().Add(lastDeliveries); s.outbox.draining() && time.Now().Before(deadline); {
		<-ticker.C
	}
}
