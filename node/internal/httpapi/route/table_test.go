package route

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/valyala/fasthttp"
)

func TestAConnectionKeepsTheBufferOfASmallBodyOnly(t *testing.T) {
	table := NewTable(&Guard{}, nil, slog.Default())
	for size, wantKept := range map[int]bool{1 << 10: true, 1 << 20: false} {
		var request fasthttp.RequestCtx
		request.Request.Header.SetMethod(http.MethodPost)
		request.Request.SetBody(make([]byte, size))
		table.Serve(&request)
		if kept := cap(request.Request.Body()) >= size; kept != wantKept {
			t.Errorf("%d bytes: kept is %v", size, kept)
		}
	}
}
