package kv

import (
	"time"
)

// Metrics are this node's own counters, since it started, and gauges.
type Metrics struct {
	FastRounds, FullRounds, Conflicts, Unavailable uint64
	Roster                                         uint64
	Stable                                         bool
	Members, MembersAlive                          int
	Count                                          uint64
	Copied, ToCopy                                 int
	TransferRecords, RepairRecords                 uint64
	RepairBytes, RepairPasses                      uint64
	SinceCaughtUp                                  time.Duration // or since the start, if it has not been
	FreeBytes, DiskBytes                           uint64
	DiskLow                                        bool
	ReadAmplification                              int
	CompactionDebtBytes, MemtableBytes             uint64
	BlockCacheHits, BlockCacheMisses               uint64
	Level, HighestLevel                            int // the cluster's, and Config.Level
	IndexLevel                                     int
	GarbageBytes                                   uint64 // deleted, and still in the files
}

// Metrics touches no network.
func (s *Store) Metrics() Metrics {
	view, engine := s.disk.View(), s.disk.Metrics()
	progress := s.repairer.Progress(view.Roster.Number)
	m := Metrics{
		FastRounds: s.caller.FastRounds.Load(), FullRounds: s.caller.FullRounds.Load(),
		Conflicts: s.caller.Conflicts.Load(), Unavailable: s.caller.Unavailable.Load(),
		Roster: view.Roster.Sequence(), Stable: !view.Empty() && !view.Roster.Joint(), Count: s.disk.Count(),
		Copied: int(progress.Copied), ToCopy: int(progress.ToCopy),
		TransferRecords: s.repairer.Transferred.Records.Load(), RepairRecords: s.repairer.Repaired.Records.Load(),
		RepairBytes: s.repairer.Repaired.Bytes.Load(), RepairPasses: s.repairer.Passes.Load(),
		Level: view.Roster.Level(), HighestLevel: s.agent.Release.Level, IndexLevel: s.IndexLevel(),
		SinceCaughtUp: s.recency.Age(), GarbageBytes: s.disk.Garbage(),
		DiskBytes: engine.DiskSpaceUsage(), ReadAmplification: engine.ReadAmp(),
		CompactionDebtBytes: engine.Compact.EstimatedDebt, MemtableBytes: engine.MemTable.Size,
		BlockCacheHits: uint64(engine.BlockCache.Hits), BlockCacheMisses: uint64(engine.BlockCache.Misses),
	}
	m.FreeBytes, m.DiskLow = s.disk.Space()
	for _, member := range view.Roster.Everyone() {
		m.Members++
		if s.caller.Alive(member.ID) {
			m.MembersAlive++
		}
	}
	return m
}
