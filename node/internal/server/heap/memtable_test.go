package heap

import "testing"

func TestTheMemtableFollowsTheScarcestResource(t *testing.T) {
	for _, test := range []struct {
		processors                int
		memory, minFreeDisk, want uint64 // in MiB
	}{
		{1, 64 << 10, 256, 8}, {2, 64 << 10, 256, 8}, {4, 64 << 10, 256, 16}, {64, 64 << 10, 1024, 32},
		{64, 512, 256, 8}, {64, 5000, 256, 19}, {64, 0, 256, 8}, {64, 64 << 10, 128, 16}, {64, 64 << 10, 0, 8},
	} {
		if got := MemtableSize(test.processors, test.memory<<20, test.minFreeDisk<<20); got != test.want<<20 {
			t.Errorf("%+v: got %d bytes", test, got)
		}
	}
}
