package store

import (
	"strings"
	"testing"
	"time"
)

func TestNoPrefixStartsAnother(t *testing.T) {
	for _, a := range kinds {
		for _, b := range kinds {
			if a != b && strings.HasPrefix(a.Prefix, b.Prefix) {
				t.Errorf("the prefix %q of the %s starts with the prefix %q of the %s", a.Prefix, a.Name, b.Prefix, b.Name)
			}
		}
	}
}

func TestOnlyExpiringKindsExpire(t *testing.T) {
	at := time.UnixMicro(1_900_000_000_000_001).UTC()
	record := WithExpiry(at, []byte("data"))
	if got, data := CutExpiry(record); !got.Equal(at) || string(data) != "data" {
		t.Errorf("read back %v and %q", got, data)
	}
	if got := (Schema{}).Expiry(Repeats.Key("x"), record); !got.Equal(at) {
		t.Errorf("an idempotency record expires at %v, want %v", got, at)
	}
	for _, key := range []string{Links.Key("x"), DomainLinks.Key("a.example/x"), KeyRing.Prefix, "\xffunknown"} {
		if schema := (Schema{}); schema.Droppable(key) || !schema.Expiry(key, record).IsZero() {
			t.Errorf("%q can be dropped", key)
		}
	}
}
