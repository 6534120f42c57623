package v1

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

// readBatch reads an client.Batch, or a bare array of links. A link that cannot be
// read is an item that has failed already, and costs the others nothing.
func readBatch(body []byte) (options client.Batch, items []item, err error) {
	var batch struct {
		client.Batch
		// The decoder drops what an array has no room for, so a million tiny links cost no memory.
		Links [client.MaxBatchLinks + 1]json.RawMessage `json:"links"`
	}
	if bytes.HasPrefix(body, []byte("[")) {
		err = route.DecodeJSON(body, &batch.Links)
	} else {
		err = route.DecodeJSON(body, &batch)
	}
	count := slices.IndexFunc(batch.Links[:], func(link json.RawMessage) bool { return link == nil })
	switch {
	case err != nil:
		return options, nil, err
	case count < 0:
		return options, nil, refusal.New(refusal.TooLarge, "a batch takes at most %d links; send the rest in another", client.MaxBatchLinks)
	case count == 0:
		return options, nil, refusal.BadInput(`the batch has no links; send {"links": [{"destination": "https://example.com"}]}`)
	}
	items = make([]item, count)
	for i, text := range batch.Links[:count] {
		items[i].given, items[i].err = readLink(text)
	}
	return batch.Batch, items, nil
}

func readLink(text []byte) (client.BatchLink, error) {
	if len(text) > route.DefaultMaxBody {
		return client.BatchLink{}, refusal.New(refusal.TooLarge, "the link is over %d KiB", route.DefaultMaxBody>>10)
	}
	var received struct {
		receivedCreate
		CreatedAt    client.TimeText `json:"createdAt"`
		Clicks       uint64          `json:"clicks"`
		VisitsLeft   *uint64         `json:"visitsLeft"`
		PasswordHash string          `json:"passwordHash"`
		Keep         []string        `json:"keep"`
	}
	if err := route.DecodeJSON(text, &received); err != nil {
		return client.BatchLink{}, err
	}
	create, err := received.resolve()
	return client.BatchLink{
		Create: create, CreatedAt: string(received.CreatedAt), Clicks: received.Clicks, VisitsLeft: received.VisitsLeft, PasswordHash: received.PasswordHash,
		Keep: received.Keep,
	}, err
}
