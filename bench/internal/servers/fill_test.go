package servers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/slugring/slugring/bench/internal/links"
)

func TestAnInterruptedLoadCreatesOnlyTheMissingLinks(t *testing.T) {
	var created atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Links []Link }
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			t.Error(err)
		}
		created.Add(int64(len(batch.Links)))
		results := strings.Repeat(`,{"status":201,"link":{"slug":"new"}}`, len(batch.Links))
		fmt.Fprintf(w, `{"results":[%s]}`, results[1:])
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	system := &System{Links: links.New(2500), remote: []*url.URL{address}}
	for i := range 1200 {
		if err := system.Links.Set(i, "old"); err != nil {
			t.Fatal(err)
		}
	}
	if system.Links.Complete() {
		t.Error("a part of the links counts as complete")
	}
	if err := (&Lab{Progress: t.Logf}).createMissing(t.Context(), system); err != nil {
		t.Fatal(err)
	}
	if last := string(system.Links.Slug(1199)); created.Load() != 1300 || !system.Links.Complete() || last != "old" {
		t.Errorf("%d links were created, and the last old one is %q", created.Load(), last)
	}
}
