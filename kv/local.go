package kv

import "github.com/slugring/slugring/kv/internal/disk"

// LocalChange sets what LoadLocal returns for a name. With nil Data it deletes the name.
type LocalChange struct {
	Name string
	Data []byte
}

// WriteLocal makes all of the changes or none, on this node's disk alone. Without sync, a
// crash may undo them, unless a later write has been synced.
func (s *Store) WriteLocal(changes []LocalChange, sync bool) error {
	stored := make([]disk.LocalChange, len(changes))
	for i, change := range changes {
		stored[i] = disk.LocalChange(change)
	}
	return s.disk.WriteLocal(stored, sync)
}

// EachLocal visits the local names that start with prefix, less the prefix, in order and while visit returns true.
// It starts after the given rest, unless that is empty. data is valid until visit returns, and visit must not call the Store.
func (s *Store) EachLocal(prefix, after string, visit func(rest string, data []byte) bool) error {
	return s.disk.EachLocal(prefix, after, visit)
}
