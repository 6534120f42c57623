package collection

import (
	"strings"
	"testing"
)

type sample struct {
	Name  string         `json:"name,omitempty"`
	Roles map[string]int `json:"roles,omitempty"`
	Inner *sample        `json:"inner,omitempty"`
	List  []sample       `json:"list,omitempty"`
}

func TestARewriteKeepsALaterReleasesFields(t *testing.T) {
	const stored = "\x02" + `{"name":"a","later":1,"roles":{"x":1,"y":2},"inner":{"name":"b","later":2}}`
	got, err := rewrite([]byte(stored), func(s *sample) error {
		s.Name, s.Inner.Name = "", "c"
		delete(s.Roles, "x")
		return nil
	})
	if want := "\x02" + `{"inner":{"later":2,"name":"c"},"later":1,"roles":{"y":2}}`; string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestARewriteOfAListKeepsALaterReleasesFieldsInTheOtherElements(t *testing.T) {
	const stored = "\x02" + `{"list":[{"name":"a","later":1},{"name":"b","later":2}]}`
	got, err := rewrite([]byte(stored), func(s *sample) error {
		s.List = []sample{s.List[1], {Name: "c"}}
		return nil
	})
	if want := "\x02" + `{"list":[{"name":"b","later":2},{"name":"c"}]}`; string(got) != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestARecordOfAHigherLevelIsNotRewritten(t *testing.T) {
	if _, err := rewrite([]byte("\x7f{}"), func(*sample) error { return nil }); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
