package heap

import (
	"log/slog"
	"runtime/debug"
	"strings"
	"testing"
)

func TestDefaultCachesFitTheLimit(t *testing.T) {
	for limitMiB, cacheMiB := range map[Limit]uint64{0: 256, 64: 4, 128: 16, 129: 16, 256: 80, 512: 208, 608: 256, 64 << 10: 256} {
		if got := (limitMiB << 20).CacheSize(); got != cacheMiB<<20 {
			t.Errorf("under %d MiB the caches get %d bytes, want %d MiB", limitMiB, got, cacheMiB)
		}
	}
}

func TestALimitIsAppliedAndExplained(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	const beforeMiB = 5000
	for _, c := range []struct {
		limitMiB            Limit
		cacheMiB            uint64
		goMemLimit, warning string
		softMiB             int64
	}{
		{limitMiB: 0, cacheMiB: 256, softMiB: beforeMiB},
		{limitMiB: 128, cacheMiB: 16, softMiB: 96},
		{limitMiB: 1000, cacheMiB: 904, softMiB: 900},
		{limitMiB: 256, cacheMiB: 256, softMiB: 224, warning: `mostThatFits="160 MiB"`},
		{limitMiB: 32, cacheMiB: 4, softMiB: 16, warning: `least="128 MiB"`},
		{limitMiB: 128, cacheMiB: 16, softMiB: beforeMiB, goMemLimit: "5000MiB"},
	} {
		t.Setenv("GOMEMLIMIT", c.goMemLimit)
		debug.SetMemoryLimit(beforeMiB << 20)
		var output strings.Builder
		(c.limitMiB << 20).Apply(c.cacheMiB<<20, slog.New(slog.NewTextHandler(&output, nil)))
		log, soft := output.String(), debug.SetMemoryLimit(-1)>>20
		if soft != c.softMiB || strings.Contains(log, "memory is limited") != (c.limitMiB > 0) ||
			strings.Contains(log, "WARN") != (c.warning != "") || !strings.Contains(log, c.warning) {
			t.Errorf("%+v: the soft limit is %d MiB, and the log:\n%s", c, soft, log)
		}
	}
}
