package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
)

// Changed implements links.Observer. The event is on this node's disk when it returns.
func (s *Service) Changed(_ context.Context, l link.Link) error {
	change, event := l.LastChange(), client.LinkUpdated
	switch {
	case l.Deleted:
		event = client.LinkDeleted
	case change.Action == link.Created:
		event = client.LinkCreated
	}
	if !s.Wants(event) {
		return nil
	}
	// The ID follows from the change, so a create that is repeated with its idempotency key has the same one on any node.
	identity := fmt.Sprint(l.ID, l.CreatedAt.UnixMicro(), change.Revision, change.At.UnixMicro())
	data := client.LinkEvent{Link: s.config.View(l), Revision: change.Revision, Action: string(change.Action), By: cmp.Or(string(change.By), "anonymous")}
	if err := emit(s, event, identity, change.At, data); err != nil {
		return refusal.New(refusal.Unavailable, "the change was made, but its event could not be stored for the webhooks: %v", err)
	}
	return nil
}

// Viral queues the event of a viral alert, which has an ID of its own.
func (s *Service) Viral(alertID string, at time.Time, data client.ViralEvent) error {
	return emit(s, client.LinkViral, alertID, at, data)
}

func digest(prefix string, of []byte) string {
	sum := sha256.Sum256(of)
	return prefix + hex.EncodeToString(sum[:12])
}

func encodeEvent[Data any](event client.EventType, identity string, at time.Time, data Data) ([]byte, error) {
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil, err
	}
	return json.Marshal(client.Event{ID: digest("evt_", []byte(identity)), Type: event, Time: at.UTC(), Data: encoded})
}

func emit[Data any](s *Service, event client.EventType, identity string, at time.Time, data Data) error {
	webhooks := s.subscribers.Get().byType[event]
	encoded, err := encodeEvent(event, identity, at, data)
	if err != nil || len(webhooks) == 0 {
		return err
	}
	return s.changes.append(s.outbox, webhooks, batch{kind: openChanges, queued: s.config.Now(), events: 1, payload: encoded})
}

// changeLog is a group commit: the events that come while one write is synced all go into the next.
type changeLog struct {
	writing chan struct{} // holds a token during a write

	mu      sync.Mutex // guards pending
	pending *changeGroup
}

type changeGroup struct {
	batches map[queueName][]batch
	done    chan struct{}
	err     error
}

func (l *changeLog) append(to *outbox, webhooks []string, event batch) error {
	group := l.join(webhooks, event)
	select {
	case <-group.done:
	case l.writing <- struct{}{}:
		if l.take(group) {
			group.err = to.write(group.batches)
			close(group.done)
		}
		<-l.writing
	}
	return group.err
}

func (l *changeLog) join(webhooks []string, event batch) *changeGroup {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = &changeGroup{batches: map[queueName][]batch{}, done: make(chan struct{})}
	}
	for _, webhook := range webhooks {
		name := queueName{webhook, changeLane}
		if own := l.pending.batches[name]; len(own) == 0 || !own[len(own)-1].join(event) {
			first := event
			first.payload = bytes.Clone(event.payload)
			l.pending.batches[name] = append(own, first)
		}
	}
	return l.pending
}

// take reports false if another caller has written the group.
func (l *changeLog) take(group *changeGroup) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending != group {
		return false
	}
	l.pending = nil
	return true
}
