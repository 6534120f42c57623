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
