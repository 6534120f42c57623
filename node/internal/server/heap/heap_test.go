package heap

import "testing"

func TestRoomToGrowFollowsWhatIsScanned(t *testing.T) {
	for _, c := range []struct{ liveMiB, scannedMiB, roomMiB uint64 }{
		{200, 5, 32}, {400, 100, 100}, {400, 400, 400}, {100_000, 5, 1000},
	} {
		if room := c.liveMiB * uint64(percent(c.liveMiB<<20, c.scannedMiB<<20)) / 100; room != c.roomMiB {
			t.Errorf("%+v: got %d MiB", c, room)
		}
	}
	if got := percent(0, 0); got != 100 {
		t.Errorf("before the first collection, GOGC is %d", got)
	}
}

func TestMemoryIsFreedOnceAfterABurstAndNeverDuringOne(t *testing.T) {
	var l lull
	var allocated uint64
	frees := func(checks int, bytesEach, scanned uint64) (count int) {
		for range checks {
			if allocated += bytesEach; l.due(allocated, scanned) {
				count++
			}
		}
		return count
	}
	for _, step := range []struct {
		name               string
		checks             int
		bytesEach, scanned uint64
		want               int
	}{
		{"a burst", 100, 1 << 20, 0, 0}, {"a short pause", quietChecks - 1, 0, 0, 0}, {"rest", 100, 0, 0, 1},
		{"a trickle", 100, 100 << 10, 0, 2}, {"a trickle beside a large heap", 100, 100 << 10, 100 << 20, 0},
	} {
		if got := frees(step.checks, step.bytesEach, step.scanned); got != step.want {
			t.Errorf("%s: freed %d times, want %d", step.name, got, step.want)
		}
	}
}
