package account

import "testing"

func TestParseEmail(t *testing.T) {
	for given, want := range map[string]string{
		" Name+Tag@Example.COM\n": "name+tag@example.com", "A Name <a@example.com>": "a@example.com", "mailto:a@example.com": "a@example.com",
		"o'name@bücher.example": "o'name@xn--bcher-kva.example", "root@localhost": "root@localhost",
		"": "", "name": "", "a@": "", "a@b@example.com": "", `"a@b"@example.com`: "", "a@example.com, b@example.com": "", "a@exa mple.com": "",
		`"a..b"@example.com`: "", `".a"@example.com`: "", "a@example.com。": "", "a@\u00ad": "",
		"\u212aey@example.com": "", // the Kelvin sign, whose lower case is k
	} {
		if got, err := ParseEmail(given); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q and %v, want %q", given, got, err, want)
		}
	}
}
