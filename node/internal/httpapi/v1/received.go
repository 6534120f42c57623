package v1

import (
	"cmp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/refusal"
)

// receivedCreate is a create as a node reads it, with the names that other shorteners give two of its fields.
type receivedCreate struct {
	client.Create
	URL       string          `json:"url"`
	ExpiresAt client.TimeText `json:"expiresAt"` // hides Create's, which takes no number
	ExpireAt  client.TimeText `json:"expireAt"`
	MaxVisits *uint64         `json:"maxVisits"` // hides Create's, which cannot tell 0 from none
}

// resolve returns the create with each field under its own name.
func (r receivedCreate) resolve() (client.Create, error) {
	switch {
	case r.MaxVisits != nil && *r.MaxVisits == 0:
		return client.Create{}, noVisits()
	case r.URL != "" && r.Destination != "" && r.URL != r.Destination:
		return client.Create{}, refusal.BadInput("url and destination are one field, and they differ; send one")
	case r.ExpireAt != "" && r.ExpiresAt != "" && r.ExpireAt != r.ExpiresAt:
		return client.Create{}, refusal.BadInput("expireAt and expiresAt are one field, and they differ; send one")
	}
	create := r.Create
	if r.MaxVisits != nil {
		create.MaxVisits = *r.MaxVisits
	}
	create.Destination, create.ExpiresAt = cmp.Or(r.Destination, r.URL), string(cmp.Or(r.ExpiresAt, r.ExpireAt))
	return create, nil
}
