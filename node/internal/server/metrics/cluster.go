package metrics

import "github.com/slugring/slugring/kv"

// storeSamples names every figure of kv.Metrics.
func storeSamples(m kv.Metrics) []sample {
	return []sample{
		counter("fast_rounds_total", "Consensus rounds of one round trip.", m.FastRounds),
		counter("full_rounds_total", "Consensus rounds with a prepare phase.", m.FullRounds),
		counter("round_conflicts_total", "Rounds lost to a rival's ballot.", m.Conflicts),
		counter("unavailable_total", "Reads and writes that too few replicas answered.", m.Unavailable),

		gauge("roster_number", "Number of the roster that this node holds.", m.Roster),
		flag("roster_stable", "1 unless a change of the roster is under way.", m.Stable),
		gauge("cluster_level", "Level of the formats that the cluster may store.", m.Level),
		gauge("highest_level", "Highest level that this build supports.", m.HighestLevel),
		gauge("index_level", "Level whose index this node has in full. It lags the cluster's during a rebuild.", m.IndexLevel),
		gauge("members", "Members in the roster.", m.Members),
		gauge("members_alive", "Members that look alive from this node.", m.MembersAlive),
		gauge("links", "Links that this node holds a replica of.", m.Count),

		gauge("transfer_partitions", "Partitions to copy in the running transfer.", m.ToCopy),
		gauge("transfer_partitions_copied", "Partitions copied in the running transfer.", m.Copied),
		counter("transfer_records_total", "Records that transfers brought.", m.TransferRecords),
		counter("repair_records_total", "Records that repair brought.", m.RepairRecords),
		counter("repair_bytes_total", "Bytes exchanged for repair.", m.RepairBytes),
		counter("repair_passes_total", "Passes of repair.", m.RepairPasses),
		gauge("repair_lag_seconds", "Time since this node last knew itself caught up with its peers.", m.SinceCaughtUp.Seconds()),

		gauge("disk_free_bytes", "Free space on the data directory's file system.", m.FreeBytes),
		flag("disk_low", "1 while writes are refused for lack of space.", m.DiskLow),
		gauge("garbage_bytes", "Estimate of the deleted data that the store's files still hold.", m.GarbageBytes),
		gauge("pebble_disk_bytes", "Size of the store on disk.", m.DiskBytes),
		gauge("pebble_read_amplification", "Sorted runs that a read may have to consult.", m.ReadAmplification),
		gauge("pebble_compaction_debt_bytes", "Estimate of the bytes left to compact.", m.CompactionDebtBytes),
		gauge("pebble_memtable_bytes", "Memory held by memtables.", m.MemtableBytes),
		counter("pebble_block_cache_hits_total", "Blocks found in the block cache.", m.BlockCacheHits),
		counter("pebble_block_cache_misses_total", "Blocks read from the file system.", m.BlockCacheMisses),
	}
}
