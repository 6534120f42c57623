package api_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// contract is a node's OpenAPI document.
type contract struct {
	t *testing.T
	*openapi3.T
}

func loadContract(t *testing.T, n *node) contract {
	document, err := openapi3.NewLoader().LoadFromData([]byte(n.Do(request{Path: "/openapi.json"}).Expect(t, http.StatusOK).Body))
	must(t, err)
	must(t, document.Validate(t.Context()))
	return contract{t, document}
}

// operation returns nil for a route that the document lacks.
func (c contract) operation(route string) *routers.Route {
	method, path, _ := strings.Cut(route, " ")
	item := c.Paths.Value(path)
	if item == nil || item.Operations()[method] == nil {
		return nil
	}
	return &routers.Route{Spec: c.T, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
}

// hold checks an answer against the document, and also its request if the node took that.
func (c contract) hold(route string, r request, got answer) {
	c.t.Helper()
	sent := &openapi3filter.RequestValidationInput{
		Request: httptest.NewRequest(r.Method, r.Path, strings.NewReader(r.Body)), Route: c.operation(route), PathParams: map[string]string{},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	for name, value := range r.Header {
		sent.Request.Header.Set(name, value)
	}
	for i, segment := range strings.Split(sent.Route.Path, "/") {
		sent.PathParams[strings.Trim(segment, "{}")] = strings.Split(sent.Request.URL.Path, "/")[i]
	}
	var errs []error
	if got.Status < 400 {
		errs = append(errs, openapi3filter.ValidateRequest(c.t.Context(), sent))
	}
	kind, _, _ := strings.Cut(got.Header.Get("Content-Type"), ";")
	isJSON := strings.HasSuffix(kind, "json")
	errs = append(errs, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: sent, Status: got.Status, Header: got.Header, Body: io.NopCloser(strings.NewReader(got.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: !isJSON},
	}))

	response := sent.Route.Operation.Responses.Status(got.Status)
	if response == nil && got.Status >= 400 {
		response = sent.Route.Operation.Responses.Default()
	}
	switch {
	case response == nil:
		errs = append(errs, errors.New("the status is not listed"))
	case got.Body != "" && response.Value.Content.Get(kind) == nil:
		errs = append(errs, fmt.Errorf("the type %q is not listed", kind))
	case isJSON && route != "GET /openapi.json":
		var body any
		errs = append(errs, json.Unmarshal([]byte(got.Body), &body), unlistedFields(response.Value.Content.Get(kind).Schema, body))
	}
	if err := errors.Join(errs...); err != nil {
		c.t.Errorf("%s %s answered %d: %.600v", r.Method, r.Path, got.Status, err)
	}
}

// unlistedFields finds what validation lets pass, since a schema allows fields that it does not name.
func unlistedFields(schema *openapi3.SchemaRef, value any) (err error) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			err = errors.Join(err, unlistedFields(schema.Value.Items, item))
		}
	case map[string]any:
		for name, field := range value {
			if listed := cmp.Or(property(schema, name), schema.Value.AdditionalProperties.Schema); listed == nil {
				err = errors.Join(err, fmt.Errorf("the field %q is not listed", name))
			} else {
				err = errors.Join(err, unlistedFields(listed, field))
			}
		}
	}
	return err
}

func property(schema *openapi3.SchemaRef, name string) *openapi3.SchemaRef {
	for _, part := range slices.Concat(schema.Value.AllOf, schema.Value.AnyOf, schema.Value.OneOf) {
		if found := property(part, name); found != nil {
			return found
		}
	}
	return schema.Value.Properties[name]
}

func TestOpenAPIListsEveryRouteAndNoOther(t *testing.T) {
	t.Parallel()
	n := oneNode(t)
	document, served := loadContract(t, n), map[string]bool{}
	for _, route := range n.Server().Routes() {
		name := route.Method + " " + route.Path
		served[name] = true
		if document.operation(name) == nil && (!route.Undocumented || strings.HasPrefix(route.Path, "/api") && route.Dialect == nil) {
			t.Errorf("the document lacks %s", name)
		}
	}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			name := method + " " + path
			if !served[name] {
				t.Errorf("the document has %s, which is not served", name)
			}
			optional := func(requirement openapi3.SecurityRequirement) bool { return len(requirement) == 0 }
			needsToken := operation.Security != nil && len(*operation.Security) > 0 && !slices.ContainsFunc(*operation.Security, optional)
			if want := (caller{}).refusal(samples[name].audience, true) != 0; needsToken != want {
				t.Errorf("that %s needs a token is %v, and the document says %v", name, want, needsToken)
			}
		}
	}
}

func TestAnswersAreAsOpenAPISays(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, 1)
	s := newScene(t, c.Nodes[0])
	document := loadContract(t, s.node)
	expect := func(route string, status int, change func(*request)) {
		t.Helper()
		r := s.request(route, admin)
		change(&r)
		document.hold(route, r, s.send(r).Expect(t, status))
	}

	// A click first, so that the lists of the statistics are not empty.
	s.Do(request{Path: "/" + s.link.Slug + "?src=mail", Header: map[string]string{"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}})
	testcluster.Eventually(t, func() error {
		for _, route := range []string{"GET /api/v1/top", "GET /api/v1/links/{slug}/stats"} {
			if got := s.Do(s.request(route, admin)); !strings.Contains(got.Body, `"clicks":1`) {
				return fmt.Errorf("%s lacks the click: %s", route, got.Body)
			}
		}
		return nil
	})
	expect("GET /api/v1/top", 200, func(*request) {})
	expect("GET /api/v1/links/{slug}/stats", 200, func(r *request) { r.Path += "?tz=Asia/Kolkata&interval=hour" })

	for _, route := range s.routes() {
		for _, name := range []string{"no token", "an unknown token", "another key", "the admin"} {
			if document.operation(route) != nil {
				r := s.request(route, s.callers()[name].token)
				document.hold(route, r, s.send(r))
			}
		}
	}

	signedIn := func(r *request) { r.Token, r.Session = "", s.sessions["a viewer"] }
	expect("GET /api/v1/me", 200, signedIn)
	expect("GET /api/v1/me/sessions", 200, signedIn)
	expect("POST /api/v1/session", 200, func(r *request) { r.Body = `{"email":"viewer@example.com","password":"` + testcluster.Password + `"}` })
	expect("POST /api/v1/invitations/check", 200, func(r *request) { r.Body = `{"token":"` + s.tokens[len(s.tokens)-1] + `"}` })

	const create = "POST /api/v1/links"
	with := func(body string) func(*request) { return func(r *request) { r.Body = body } }
	whole := `{"destination":"` + target + `","reuse":true,"expiresAt":"2999-01-01","title":"t","tags":["a"],"redirectStatus":308,"forwardQuery":true}`
	expect(create, 201, with(whole))
	expect(create, 200, with(whole))
	expect(create, 400, with(`{`))
	expect(create, 409, with(s.fill(`{"destination":"`+target+`","slug":"{slug}"}`)))
	expect(create, 201, func(r *request) { r.Header["Accept"] = "text/plain" })
	expect("POST /shorten", 200, func(r *request) { r.Header["Accept"] = "text/plain" })
	expect("POST /api/v1/batch", 200, with(`{"import":true,"dryRun":true,"links":[{"destination":"`+target+`","clicks":3,"createdAt":"2020-01-01"},{"destination":""}]}`))
	expect("GET /api/v1/links", 200, func(r *request) { r.Path += "?limit=1&q=example&tag=" + private })
	expect("PATCH /api/v1/links/{slug}", 200, with(`{"expiresAt":null,"title":null,"tags":null}`))
	expect("PATCH /api/v1/links/{slug}", 412, func(r *request) { r.Header["If-Match"] = `"99"` })
	expect("GET /{slug}", 404, func(r *request) { r.Path = "/unknown" })
	expect("GET /{slug}", 404, func(r *request) { r.Path, r.Header = "/unknown", map[string]string{"Accept": "text/html"} })
	deleted := client.LinkPath(s.link.Slug)
	expect("DELETE /api/v1/links/{slug}", 204, func(*request) {})
	expect("GET /api/v1/links/{slug}", 410, func(r *request) { r.Path = deleted })
	expect("DELETE /api/v1/cluster/nodes/{name}", 409, func(r *request) { r.Path = "/api/v1/cluster/nodes/node1" })
	leaver := c.Add()
	expect("DELETE /api/v1/cluster/nodes/{name}", 202, func(r *request) { r.Path = "/api/v1/cluster/nodes/" + leaver.Name })
}
