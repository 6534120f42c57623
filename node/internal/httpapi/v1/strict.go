package v1

import (
	"slices"
	"strings"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

// takingOnly refuses every query parameter but the known ones. It is for routes that change much at
// once, where a dryRun or a filter that is ignored in silence would cost the caller their data.
func takingOnly(handle func(*route.Request) error, known ...string) func(*route.Request) error {
	takes := "none"
	if len(known) > 0 {
		takes = "only " + strings.Join(known, ", ")
	}
	return func(r *route.Request) error {
		for name := range r.HTTP.QueryArgs().All() {
			if !slices.Contains(known, string(name)) {
				return refusal.BadInput("unknown query parameter %s; this route takes %s", refusal.Quoted(string(name)), takes)
			}
		}
		return handle(r)
	}
}

// takingNoFields refuses a body with any field, such as a secret of the caller's own for a route that makes one.
func takingNoFields(handle func(*route.Request) error) func(*route.Request) error {
	return func(r *route.Request) error {
		if len(r.Body()) > 0 {
			if err := r.DecodeJSON(&struct{}{}); err != nil {
				return err
			}
		}
		return handle(r)
	}
}
