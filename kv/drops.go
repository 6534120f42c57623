package kv

import (
	"context"
	"fmt"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/register"
)

// DroppingSchema is a Schema with keys whose values can be removed for good, from level 2 on.
// A dropped key reads as version 0, is in no Scan or Walk, and can be created again. Its versions
// only rise, also across a drop, so the first may be above 1.
type DroppingSchema interface {
	Schema
	// Droppable must not change its answer for a key once a release has given it.
	// For such a key, Claim takes two round trips and QuietSince knows nothing.
	Droppable(key string) bool
	// Expiry returns when a droppable key's value is to be dropped, or the zero time for never. That happens
	// within about 10 s of a majority's clocks passing it. Until then reads return the value.
	Expiry(key string, data []byte) time.Time
}

// Drop removes a droppable key's value, unless confirm, which may be nil, returns an error. It is otherwise
// like Update. A key with no value is no error. Config.Changed is told of the drop as a new version with nil Data.
func (s *Store) Drop(ctx context.Context, key string, confirm func(current Value) error) error {
	if err := s.needLevel(disk.ForgettingLevel); err != nil {
		return err
	}
	if err := s.checkWrite(key, nil); err != nil {
		return err
	}
	if !s.droppable(key) {
		return fmt.Errorf("the schema does not allow the key %q to be dropped", key)
	}
	return s.caller.Drop(ctx, key, func(current register.Value) error {
		if confirm == nil {
			return nil
		}
		return confirm(valueOf(current))
	})
}

func (s *Store) droppable(key string) bool { return s.disk.Droppable(s.disk.View(), key) }

// AgreedTime asks every member, and returns a time that a majority of their clocks have reached.
// A step that destroys data should go by it. Nodes of the first release do not tell their time.
func (s *Store) AgreedTime(ctx context.Context) (time.Time, error) { return s.caller.AgreedTime(ctx) }

// Clocks asks every member, and returns the times that were told within a second, earliest first, and how many were asked.
func (s *Store) Clocks(ctx context.Context) (told []time.Time, members int) {
	return s.caller.Clocks(ctx)
}
