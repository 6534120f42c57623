package shlink

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/problem"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

// failure is Shlink's problem document. Each type of error has some of the fields after Status.
type failure struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Status int    `json:"status"`

	InvalidElements []string `json:"invalidElements,omitzero"`
	ExpectedHeaders []string `json:"expectedHeaders,omitzero"`
	Param           string   `json:"param,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
	Authority       string   `json:"authority,omitempty"`
	Tag             string   `json:"tag,omitempty"`
	OldName         string   `json:"oldName,omitempty"`
	NewName         string   `json:"newName,omitempty"`
}

func newFailure(status int, name, format string, args ...any) *failure {
	title := strings.ToUpper(name[:1]) + strings.NewReplacer("-", " ", "url", "URL", "api", "API").Replace(name[1:])
	return &failure{Type: "https://shlink.io/api/error/" + name, Title: title, Detail: fmt.Sprintf(format, args...), Status: status}
}

func (f *failure) Error() string { return f.Detail }

func (f *failure) send(r *route.Request) error {
	return r.Send(f.Status, problem.ContentType, route.EncodeJSON(f))
}

// sendingFailures lets a handler return a failure. The table takes that for a success, so a route with an Audit returns only refusals.
func sendingFailures(handle func(*route.Request) error) func(*route.Request) error {
	return func(r *route.Request) error {
		err := handle(r)
		if own, ok := errors.AsType[*failure](err); ok {
			return own.send(r)
		}
		return err
	}
}

// invalid refuses one field or parameter.
func invalid(field, format string, args ...any) error {
	return refusal.InField(field, refusal.BadInput(format, args...))
}

// fieldNames are Shlink's names for the fields that our services refuse.
var fieldNames = map[string]string{
	"destination": "longUrl", "slug": "customSlug", "startsAt": "validSince", "expiresAt": "validUntil", "rules": "redirectRules",
	"host": "domain", "rootUrl": "baseUrlRedirect", "notFoundUrl": "invalidShortUrlRedirect", "expiredUrl": "invalidShortUrlRedirect",
}

// wholeBody is the field of a refusal of a body that cannot be read at all.
const wholeBody = "body"

func fail(r *route.Request, why *client.Problem) {
	r.HTTP.Response.Header.Del("WWW-Authenticate") // which names a scheme that these routes do not take
	_ = failureOf(r, why).send(r)
}

func failureOf(r *route.Request, why *client.Problem) (f *failure) {
	named := func(name string) *failure { return newFailure(why.Status, name, "%s", why.Detail) }
	switch {
	case why.Code == code.TokenNeeded && why.Field != "":
		f = named("missing-authentication")
		f.Param = why.Field
	case why.Code == code.TokenNeeded:
		f = named("missing-authentication")
		f.ExpectedHeaders = []string{keyHeader}
	case why.Status == http.StatusUnauthorized:
		f = named("invalid-api-key")
	case why.Status == http.StatusBadRequest && why.Field == wholeBody:
		f = named("malformed-request-body")
	case why.Status == http.StatusBadRequest:
		f = named("invalid-data")
		f.InvalidElements = []string{}
		if field, _, _ := strings.Cut(why.Field, "["); field != "" {
			f.InvalidElements = []string{cmp.Or(fieldNames[field], field)}
		}
	case why.Code == code.DomainUnknown && why.Status == http.StatusNotFound:
		f = named("domain-not-found")
		f.Authority = why.Values.Value
	case r.HasParam("path") && (why.Code == code.LinkNotFound || why.Code == code.LinkDeleted):
		f = newFailure(http.StatusNotFound, "short-url-not-found", "%s", why.Detail)
		f.ShortCode, f.Domain = r.Param("path"), r.Query("domain")
	case why.Status == http.StatusNotFound:
		f = newFailure(why.Status, "not-found", "Shlink's API has no such route")
	case why.Status == http.StatusInternalServerError:
		f = named("internal-server-error")
	default: // Shlink has no type for it
		f = &failure{Type: why.Type, Title: why.Title, Detail: why.Detail, Status: why.Status}
	}
	return f
}
