package redirect

import (
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// FuzzForwardedPath reads each Location as a browser would.
func FuzzForwardedPath(f *testing.F) {
	for _, seed := range []string{
		"", "a/b%20c", "../x", "%2e%2E/x", ".%2e", "..;x", "a%2Fb", `a\b`, "//other.example", "@other.example", "a&b=c", "%0d%0a", "%", "{path}", "é?#",
	} {
		f.Add(seed)
	}
	destinations := []string{
		"https://example.com", "https://example.com/docs?a=b#top", "https://example.com/docs/{path}/end?a=b", "https://example.com/?q=%7Bpath%7D&a=b",
	}
	f.Fuzz(func(t *testing.T, rest string) {
		path, err := forwardedPath("slug/"+rest, 1)
		if err != nil {
			return
		}
		for _, destination := range destinations {
			location := string(withPath(nil, destination, path))
			if strings.ContainsFunc(location, func(r rune) bool { return r <= ' ' || r > '~' }) {
				t.Fatalf("%+q gives the header %+q", rest, location)
			}
			got, err := whatwg.Parse(location)
			if err != nil {
				t.Fatalf("%+q gives %s: %v", rest, location, err)
			}
			own, _ := whatwg.Parse(string(withPath(nil, destination, "")))
			folder, _, _ := strings.Cut(own.Pathname(), "//")
			if got.Host() != own.Host() || got.Username() != "" || !strings.HasPrefix(got.Pathname(), folder) ||
				got.Hash() != own.Hash() || strings.Count(got.Search(), "=") != strings.Count(own.Search(), "=") {
				t.Fatalf("%+q leads from %s to %s", rest, destination, got)
			}
		}
	})
}
