package client

import (
	"bytes"
	"encoding/json"
)

// Optional tells a field that was left out from one that is null or empty.
type Optional[T any] struct {
	Value T
	Set   bool
}

// Some returns a field that is set.
func Some[T any](value T) Optional[T] { return Optional[T]{Value: value, Set: true} }

// MarshalJSON implements json.Marshaler.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// UnmarshalJSON implements json.Unmarshaler. It refuses an unknown field of the value.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Set = true
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&o.Value)
}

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
