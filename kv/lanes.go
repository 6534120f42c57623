package kv

// Lanes returns a number above every Lane that a node of this cluster has had.
func (s *Store) Lanes() int { return int(s.disk.View().Roster.NextLane) }
