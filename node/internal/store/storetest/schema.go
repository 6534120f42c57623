// Package storetest helps to test the packages below link on a real kv.Store.
package storetest

import "github.com/slugring/slugring/node/internal/store"

// Schema is a node's schema for all records but links.
type Schema struct{ store.Schema }

// Index implements kv.Schema.
func (Schema) Index(string, []byte) (terms []string, counted bool) { return nil, false }

// IndexAt implements kv.LeveledSchema.
func (s Schema) IndexAt(_ int, key string, _ []byte) (terms []string, counted bool) {
	return s.Terms(key), false
}

// Matches implements kv.Schema.
func (Schema) Matches([]byte, string, []byte) bool { return true }
