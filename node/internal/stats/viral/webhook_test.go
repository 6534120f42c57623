package viral

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

func quickWebhook(t *testing.T, address string) *Webhook {
	webhook, err := NewWebhook(address+"/private-path", "secret")
	if err != nil {
		t.Fatal(err)
	}
	webhook.firstPause = time.Millisecond
	return webhook
}

func TestRetriesAreBoundedAndIdentical(t *testing.T) {
	for _, c := range []struct {
		statuses  []int
		delivered bool
	}{
		{[]int{204}, true},
		{[]int{503, 429, 200}, true},
		{[]int{500, 500, 500, 500, 500}, false},
		{[]int{404}, false},
		{[]int{302}, false},
	} {
		var bodies []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies = append(bodies, string(body))
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.statuses[min(len(bodies), len(c.statuses))-1])
		}))
		err := quickWebhook(t, server.URL).Send(context.Background(), Alert{Slug: "sale"})
		server.Close()
		if (err == nil) != c.delivered || len(bodies) != len(c.statuses) || len(slices.Compact(slices.Clone(bodies))) != 1 {
			t.Errorf("%v: got %v after %q", c.statuses, err, bodies)
		}
	}
}

func TestAFailureDoesNotRevealTheAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	if err := quickWebhook(t, server.URL).Send(context.Background(), Alert{}); err == nil || strings.Contains(err.Error(), "private-path") {
		t.Errorf("got %v", err)
	}
}
