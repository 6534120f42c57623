package webhook

import (
	"context"
	"encoding/json"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

const statusQuestion = "webhook status"

// Status returns each webhook's status on this node, by its ID.
func (s *Service) Status() map[string]client.WebhookStatus {
	statuses := map[string]client.WebhookStatus{}
	for id := range s.records.All() {
		statuses[id] = client.WebhookStatus{}
	}
	for _, q := range s.outbox.all() {
		if sum, known := statuses[q.webhook]; known {
			statuses[q.webhook] = addStatus(sum, q.currentStatus())
		}
	}
	return statuses
}

func (s *Service) answerStatus(context.Context, []byte) ([]byte, error) {
	return json.Marshal(s.Status())
}

func addStatus(a, b client.WebhookStatus) client.WebhookStatus {
	a.Backlog, a.Delivered, a.Dropped, a.Failures = a.Backlog+b.Backlog, a.Delivered+b.Delivered, a.Dropped+b.Dropped, a.Failures+b.Failures
	a.Failing = a.Failing || b.Failing
	if b.LastErrorAt.After(a.LastErrorAt) {
		a.LastError, a.LastErrorAt = b.LastError, b.LastErrorAt
	}
	if b.LastDeliveredAt.After(a.LastDeliveredAt) {
		a.LastDeliveredAt = b.LastDeliveredAt
	}
	return a
}

// withStatus adds up every member's status of some webhooks.
func (s *Service) withStatus(ctx context.Context, webhooks ...client.Webhook) []client.Webhook {
	if len(webhooks) == 0 {
		return []client.Webhook{} // and asks nothing, as a cluster at level 1 must not
	}
	answers, missing := s.config.Store.AskAll(ctx, kv.Question{Kind: statusQuestion})
	for _, answer := range answers {
		var statuses map[string]client.WebhookStatus
		if json.Unmarshal(answer, &statuses) != nil {
			missing++
		}
		for i := range webhooks {
			webhooks[i].WebhookStatus = addStatus(webhooks[i].WebhookStatus, statuses[webhooks[i].ID])
		}
	}
	for i := range webhooks {
		webhooks[i].Partial = missing > 0
	}
	return webhooks
}
