package route

import "github.com/valyala/fasthttp"

// BaseURL is Request.BaseURL for a visit, which has no route.
func (t *Table) BaseURL(visit *fasthttp.RequestCtx) string {
	return (&Request{HTTP: visit, table: t}).BaseURL()
}
