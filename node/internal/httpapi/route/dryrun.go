package route

import (
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/internal/refusal"
)

// refuseDryRun keeps a write from going ahead when its caller believes that it will not.
// The value false asks for what happens anyway, and the first release took it.
func (r *Request) refuseDryRun() error {
	if r.route.Method == http.MethodGet || r.route.DryRunInQuery || !strings.HasPrefix(r.route.Path, "/api/v1/") {
		return nil
	}
	for name, value := range r.HTTP.QueryArgs().All() {
		if strings.EqualFold(string(name), "dryRun") && !strings.EqualFold(string(value), "false") {
			return refusal.BadInput(`unknown query parameter %s, so nothing was changed; a batch, a bulk change or a rename of a tag takes "dryRun": true in its body`,
				refusal.Quoted(string(name)))
		}
	}
	return nil
}
