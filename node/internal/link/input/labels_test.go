package input

import (
	"slices"
	"strings"
	"testing"
)

func TestTitle(t *testing.T) {
	for given, want := range map[string]string{"": "", ` <b>"Q1"</b> `: `<b>"Q1"</b>`, "one\r\ntwo\tthree\n": "one two three", "Cafe\u0301": "Café"} {
		if got, err := Title(given); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
	for given, cause := range map[string]string{"a\x1b[2J": "control", "a\xff": "UTF-8", strings.Repeat("é", MaxTitleLength+1): "limit"} {
		_, err := Title(given)
		wantRefusal(t, given, err, cause)
	}
}

func TestTags(t *testing.T) {
	got, err := Tags([]string{" News ", "", "spring sale, NEWS|Cafe\u0301,", "café"})
	if want := []string{"news", "spring sale", "café"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for given, cause := range map[string]string{
		"a\x00b": "control", strings.Repeat("a", maxTagLength+1): "limit", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u": "at most 20",
	} {
		_, err := Tags([]string{given})
		wantRefusal(t, given, err, cause)
	}
}
