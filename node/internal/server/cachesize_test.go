package server

import "testing"

func TestASmallCacheLeavesPebbleRoomForItsFilters(t *testing.T) {
	for totalMiB, pebbleMiB := range map[Bytes]Bytes{4: 2, 16: 8, 64: 8, 256: 32} {
		settings := Settings{CacheSize: totalMiB << 20}
		if got := settings.blockCacheSize(); got != pebbleMiB<<20 {
			t.Errorf("of %d MiB, Pebble gets %d bytes; want %d MiB", totalMiB, got, pebbleMiB)
		}
	}
}
