package api

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/slugring/slugring/node/internal/problem"
)

// TimeText is a time as a user spelt it. A JSON number counts as its digits, since that is how programs send Unix time.
type TimeText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *TimeText) UnmarshalJSON(data []byte) error {
	if bytes.IndexAny(data, "-0123456789") == 0 {
		*t = TimeText(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// ReceivedCreate is a create as a node reads it, with the names that other shorteners give two of its fields.
type ReceivedCreate struct {
	Create
	URL       string   `json:"url"`
	ExpiresAt TimeText `json:"expiresAt"` // hides Create's, which takes no number
	ExpireAt  TimeText `json:"expireAt"`
}

// Resolve returns the create with each field under its own name.
func (r ReceivedCreate) Resolve() (Create, error) {
	switch {
	case r.URL != "" && r.Destination != "" && r.URL != r.Destination:
		return Create{}, problem.BadRequest("url and destination are one field, and they differ; send one")
	case r.ExpireAt != "" && r.ExpiresAt != "" && r.ExpireAt != r.ExpiresAt:
		return Create{}, problem.BadRequest("expireAt and expiresAt are one field, and they differ; send one")
	}
	create := r.Create
	create.Destination, create.ExpiresAt = cmp.Or(r.Destination, r.URL), string(cmp.Or(r.ExpiresAt, r.ExpireAt))
	return create, nil
}
