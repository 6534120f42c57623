package bulk

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/problem"
)

// readBatch reads an api.Batch, or a bare array of links. A link that cannot be
// read is an item that has failed already, and costs the others nothing.
func readBatch(body []byte) (options api.Batch, items []item, err error) {
	var batch struct {
		api.Batch
		// The decoder drops what an array has no room for, so a million tiny links cost no memory.
		Links [api.MaxBatchLinks + 1]json.RawMessage `json:"links"`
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
		return options, nil, problem.New(http.StatusRequestEntityTooLarge, "a batch takes at most %d links; send the rest in another", api.MaxBatchLinks)
	case count == 0:
		return options, nil, problem.BadRequest(`the batch has no links; send {"links": [{"destination": "https://example.com"}]}`)
	}
	items = make([]item, count)
	for i, text := range batch.Links[:count] {
		items[i].given, items[i].err = readLink(text)
	}
	return batch.Batch, items, nil
}

func readLink(text []byte) (api.BatchLink, error) {
	if len(text) > route.DefaultMaxBody {
		return api.BatchLink{}, problem.New(http.StatusRequestEntityTooLarge, "the link is over %d KiB", route.DefaultMaxBody>>10)
	}
	var received struct {
		api.ReceivedCreate
		CreatedAt api.TimeText `json:"createdAt"`
		Clicks    uint64       `json:"clicks"`
	}
	if err := route.DecodeJSON(text, &received); err != nil {
		return api.BatchLink{}, err
	}
	create, err := received.Resolve()
	return api.BatchLink{Create: create, CreatedAt: string(received.CreatedAt), Clicks: received.Clicks}, err
}
