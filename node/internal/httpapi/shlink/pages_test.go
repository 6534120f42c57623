package shlink

import (
	"testing"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/valyala/fasthttp"
)

func TestAListThatIsAskedForWholeIsNeverCutShort(t *testing.T) {
	const maxSize = 100
	for query, whole := range map[string]bool{"": true, "itemsPerPage=-1": true, "itemsPerPage=999999": true, "itemsPerPage=100": false} {
		r := &route.Request{HTTP: &fasthttp.RequestCtx{}}
		r.HTTP.Request.SetRequestURI("/?" + query)
		asked, err := readPaging(r, everything, maxSize)
		if err != nil || asked.holds(maxSize) != nil || (asked.holds(maxSize+1) != nil) != whole {
			t.Errorf("%q: %+v, %v", query, asked, err)
		}
	}
}
