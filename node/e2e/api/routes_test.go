package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/server"
)

// audience is who may call a route. It is stated here, and not read from the
// route, so that a route with the wrong rule fails.
type audience int

const (
	everyone    audience = iota // whatever token is sent
	unrefused                   // with no token, or a valid one
	creators                    // the same, or with --anonymous=false only keyHolders
	keyHolders                  // an API key, a user or the admin
	readers                     // owners, and the viewers of the link's team
	owners                      // of the link, or the editors of its team
	keyOwners                   // the same, but not with a manage token
	members                     // of the scene's team
	managers                    // of the scene's team
	keyManagers                 // the same, but for another team's manager there is no such key
	anyManagers
	rankers // the admin, or a key whose team stands in for a missing ?team=
	users   // who have signed in
	admins
)

// sample is a good request to a route, and the status that its audience gets.
// A {name} in the route's path, the query or the body is filled in from the scene.
type sample struct {
	audience    audience
	status      int
	query, body string
}

const (
	createBody = `{"destination":"https://example.com/new"}`
	urlBody    = `{"url":"https://example.com/new"}`
)

var samples = map[string]sample{
	"GET /{slug}":       {everyone, 302, "", ""},
	"OTHER unmatched":   {everyone, 404, "", ""},
	"GET /openapi.json": {everyone, 200, "", ""},
	"GET /healthz":      {everyone, 200, "", ""},
	"GET /readyz":       {everyone, 200, "", ""},

	"POST /api/v1/links":              {creators, 201, "", createBody},
	"GET /api/v1/links":               {keyHolders, 200, "", ""},
	"GET /api/v1/links/{slug}":        {unrefused, 200, "", ""},
	"PATCH /api/v1/links/{slug}":      {owners, 200, "", createBody},
	"DELETE /api/v1/links/{slug}":     {owners, 204, "", ""},
	"GET /api/v1/links/{slug}/stats":  {readers, 200, "", ""},
	"GET /api/v1/links/{slug}/qr.png": {everyone, 200, "", ""},
	"GET /api/v1/links/{slug}/qr.svg": {everyone, 200, "", ""},
	"POST /api/v1/links/{slug}/try":   {readers, 200, "", `{"system":"ios"}`},
	"POST /api/v1/batch":              {keyHolders, 200, "", `{"links":[` + createBody + `,{"destination":"` + target + `","slug":"{slug}"}]}`},
	"POST /api/v1/import":             {keyHolders, 200, "", target},
	"POST /api/v1/import/visits":      {keyHolders, 200, "", `{"links":[{"slug":"{slug}"}]}`},
	"GET /api/v1/export":              {keyHolders, 200, "", ""},

	"GET /api/v1/links/{slug}/history":  {readers, 200, "", ""},
	"POST /api/v1/links/{slug}/restore": {owners, 200, "", `{"revision":1}`},
	"POST /api/v1/links/{slug}/rename":  {owners, 200, "", `{"slug":"{name}"}`},
	"POST /api/v1/bulk":                 {keyHolders, 200, "", `{"slugs":["{slug}"],"addTags":["new"]}`},
	"POST /api/v1/claim":                {keyHolders, 200, "", `{"links":[{"slug":"{slug}","manageToken":"srm_guess"}]}`},
	"GET /api/v1/tags":                  {keyHolders, 200, "", ""},
	"POST /api/v1/tags/rename":          {keyHolders, 200, "", `{"from":"old","to":"new"}`},

	"DELETE /api/v1/links/{slug}/visits": {keyOwners, 200, "", ""},
	"DELETE /api/v1/unknown-slugs":       {admins, 200, "", ""},

	"GET /api/v1/links/{slug}/visits": {readers, 200, "", ""},
	"GET /api/v1/stats":               {keyHolders, 200, "", ""},
	"GET /api/v1/unknown-slugs":       {admins, 200, "", ""},
	// Those that name a webhook name none, so that nothing is sent.
	"GET /api/v1/webhooks":                   {admins, 200, "", ""},
	"POST /api/v1/webhooks":                  {admins, 201, "", `{"url":"https://hooks.example.com/","events":["link.viral"]}`},
	"GET /api/v1/webhooks/{webhook}":         {admins, 404, "", ""},
	"PATCH /api/v1/webhooks/{webhook}":       {admins, 404, "", `{"paused":true}`},
	"DELETE /api/v1/webhooks/{webhook}":      {admins, 404, "", ""},
	"POST /api/v1/webhooks/{webhook}/rotate": {admins, 404, "", ""},
	"POST /api/v1/webhooks/{webhook}/test":   {admins, 404, "", ""},

	"POST /shorten":          {creators, 200, "", urlBody},
	"POST /api":              {creators, 200, "", urlBody},
	"GET /api":               {unrefused, 200, "?id={slug}", ""},
	"POST /api/v1/urls":      {creators, 200, "", urlBody},
	"POST /api/v1/shortlink": {creators, 200, "", createBody},

	"GET /api/v1/top":                     {rankers, 200, "", ""},
	"GET /api/v1/cluster":                 {admins, 200, "", ""},
	"PATCH /api/v1/cluster":               {admins, 202, "", `{"replicas": 3}`},
	"GET /api/v1/cluster/loss":            {admins, 200, "", ""},
	"POST /api/v1/cluster/removals":       {admins, 404, "", `{"names": ["nobody"], "force": true}`},
	"DELETE /api/v1/cluster/nodes/{name}": {admins, 404, "", ""}, // it names no node, so that the scene lasts
	"GET /api/v1/keys":                    {anyManagers, 200, "", ""},
	"POST /api/v1/keys":                   {managers, 201, "", `{"name":"new-{name}","team":"marketing","expiresAt":"90d"}`},
	"POST /api/v1/keys/{name}/rotate":     {keyManagers, 200, "", ""},
	"DELETE /api/v1/keys/{name}":          {keyManagers, 204, "", ""},
	"GET /api/v1/blocklist":               {admins, 200, "", ""},
	"POST /api/v1/blocklist":              {admins, 200, "", `{"hosts":["new-{host}"]}`},
	"DELETE /api/v1/blocklist/{host}":     {admins, 204, "", ""},
	"GET /api/v1/settings":                {admins, 200, "", ""},
	"PATCH /api/v1/settings":              {admins, 200, "", `{"keepDeleted":"7d"}`},
	"GET /api/v1/backup":                  {admins, 200, "", ""},
	"PUT /api/v1/restore/{id}":            {admins, 200, "?merge=true", ""},
	"POST /api/v1/restore/{id}/records":   {admins, 200, "", "{backup}"},
	"POST /api/v1/restore/{id}/finish":    {admins, 200, "", ""},
	"GET /metrics":                        {admins, 200, "", ""},
	"GET /debug/pprof":                    {admins, 200, "", ""},
	"GET /debug/pprof/{profile}":          {admins, 200, "", ""},

	"GET /api/v1/domains":                        {unrefused, 200, "", ""},
	"POST /api/v1/domains":                       {admins, 201, "", `{"host":"new.{host}"}`},
	"GET /api/v1/domains/{host}":                 {admins, 200, "", ""},
	"PATCH /api/v1/domains/{host}":               {admins, 200, "", `{"inherit":true}`},
	"DELETE /api/v1/domains/{host}":              {admins, 204, "", ""},
	"GET /api/v1/domains/{host}/files/{path}":    {admins, 200, "", ""},
	"PUT /api/v1/domains/{host}/files/{path}":    {admins, 200, "", "User-agent: *"},
	"DELETE /api/v1/domains/{host}/files/{path}": {admins, 204, "", ""},

	"GET /api/v1/sign-in":             {everyone, 200, "", ""},
	"POST /api/v1/session":            {everyone, 400, "", `{"email":"nobody","password":""}`},
	"DELETE /api/v1/session":          {everyone, 204, "", ""},
	"POST /api/v1/invitations/check":  {everyone, 410, "", `{"token":"sri_guess"}`},
	"POST /api/v1/invitations/accept": {everyone, 410, "", `{"token":"sri_guess","password":"long enough to pass"}`},
	"GET /api/v1/sso/start":           {everyone, 404, "", ""},
	"GET /api/v1/sso/callback":        {everyone, 404, "", ""},
	"GET /api/v1/me":                  {unrefused, 200, "", ""},
	"PUT /api/v1/me/password":         {users, 400, "", `{"current":"","password":"short"}`},
	"GET /api/v1/me/sessions":         {users, 200, "", ""},
	"DELETE /api/v1/me/sessions/{id}": {users, 204, "", ""},

	"GET /api/v1/users":                     {admins, 200, "", ""},
	"POST /api/v1/users":                    {admins, 201, "", `{"email":"new-{email}"}`},
	"GET /api/v1/users/{email}":             {admins, 200, "", ""},
	"PATCH /api/v1/users/{email}":           {admins, 200, "", `{"disabled":true}`},
	"DELETE /api/v1/users/{email}":          {admins, 204, "", ""},
	"POST /api/v1/users/{email}/invitation": {admins, 200, "", ""},
	"DELETE /api/v1/users/{email}/sessions": {admins, 204, "", ""},
	"GET /api/v1/audit":                     {admins, 200, "", ""},

	"GET /api/v1/teams":                           {keyHolders, 200, "", ""},
	"POST /api/v1/teams":                          {admins, 201, "", `{"name":"{name}"}`},
	"GET /api/v1/teams/{name}":                    {members, 200, "", ""},
	"PATCH /api/v1/teams/{name}":                  {admins, 200, "", `{"groups":{"{name}":"viewer"}}`},
	"DELETE /api/v1/teams/{name}":                 {admins, 409, "", ""}, // it has a link, so that the scene lasts
	"PUT /api/v1/teams/{name}/members/{email}":    {managers, 200, "", `{"role":"viewer"}`},
	"DELETE /api/v1/teams/{name}/members/{email}": {managers, 204, "", ""},

	"GET /":                   {everyone, 200, "", ""},
	"POST /":                  {creators, 201, "", "destination=https://example.com/new"},
	"GET /app":                {everyone, 302, "", ""},
	"GET /index.html":         {everyone, 302, "", ""},
	"GET /app/links":          {everyone, 200, "", ""},
	"GET /app/links/{slug}":   {everyone, 200, "", ""},
	"GET /app/top":            {everyone, 200, "", ""},
	"GET /app/cluster":        {everyone, 200, "", ""},
	"GET /app/docs":           {everyone, 200, "", ""},
	"GET /app/preview":        {everyone, 200, "", ""},
	"GET /app/preview/{slug}": {everyone, 200, "", ""},
	"GET /favicon.ico":        {everyone, 200, "", ""},
	"GET /robots.txt":         {everyone, 200, "", ""},

	"GET /assets/{version}/{kind}/{name}": {everyone, 200, "", ""},
}

// scene is a node with something for each sample to act on.
type scene struct {
	t *testing.T
	*node
	ownerKey, otherKey, revokedKey, otherManageToken, backup, asset string

	byKey    bool   // an API key makes the link, and not an anonymous caller
	team     string // of the link, which the admin then makes
	teamKey  string
	sessions map[string]string // by the name of their caller
	serial   int
	link     client.Link // its title and tag are private
	tokens   []string    // all that the node has issued to the scene
}

const private = "confidential"

func newScene(t *testing.T, n *node) *scene {
	s := &scene{t: t, node: n, byKey: true}
	s.backup = n.Do(request{Path: "/api/v1/backup", Token: admin}).Expect(t, http.StatusOK).Body
	s.asset = regexp.MustCompile(`/assets/[^"]+\.css`).FindString(n.Do(request{Path: "/"}).Body)
	s.ownerKey, s.otherKey, s.revokedKey = newKey(t, n, "owner"), newKey(t, n, "other"), newKey(t, n, "revoked")
	must(t, n.Admin().RevokeKey(t.Context(), "revoked"))
	s.otherManageToken = n.Create("", client.Create{Destination: target}).ManageToken
	s.tokens = []string{admin, s.ownerKey, s.otherKey, s.revokedKey, s.otherManageToken}
	s.addPeople()
	s.renew()
	return s
}

// renew makes afresh what a sample may have used up.
func (s *scene) renew() {
	s.serial++
	maker := ""
	if s.byKey {
		maker = s.ownerKey
	}
	if s.team != "" {
		maker = admin
	}
	s.link = s.Create(maker, client.Create{Destination: target, Team: s.team, Title: private, Tags: []string{private}, ExpiresAt: "2999-01-01"})
	key, err := s.Admin().IssueKey(s.t.Context(), client.NewKey{Name: s.fill("{name}"), Team: sceneTeam})
	must(s.t, err)
	invited, err := s.Admin().InviteUser(s.t.Context(), client.NewUser{Email: s.fill("{email}")})
	must(s.t, err)
	_, invitation, _ := strings.Cut(invited.InviteURL, "#")
	s.tokens = append(s.tokens, s.link.ManageToken, key.Token, invitation)
	_, err = s.Admin().Block(s.t.Context(), s.fill("{host}"))
	must(s.t, err)
	_, err = s.Admin().AddDomain(s.t.Context(), client.NewDomain{Host: s.fill("{host}"), Inherit: true})
	must(s.t, err)
	_, err = s.Admin().PutDomainFile(s.t.Context(), s.fill("{host}"), s.fill("{path}"), []byte("# nothing"))
	must(s.t, err)
	s.Do(request{Method: http.MethodPut, Path: s.fill("/api/v1/restore/{id}?merge=true"), Token: admin}).Expect(s.t, http.StatusOK)
}

func (s *scene) fill(text string) string {
	return strings.NewReplacer(
		"/assets/{version}/{kind}/{name}", s.asset, "unmatched", "/api/none", "{profile}", "goroutine", "{webhook}", "none", "{path}", "robots.txt",
		"/teams/{name}", "/teams/"+sceneTeam, "{email}", fmt.Sprint("spare", s.serial, "@example.com"),
		"{slug}", s.link.Slug, "{name}", fmt.Sprint("spare", s.serial), "{host}", fmt.Sprint("spam", s.serial, ".example"),
		"{id}", fmt.Sprint(s.serial), "{backup}", s.backup,
	).Replace(text)
}

// routes returns the names of the node's routes, and fails unless the samples are of just those.
func (s *scene) routes() (names []string) {
	for _, route := range s.Server().Routes() {
		name := route.Method + " " + route.Path
		if _, ok := samples[name]; !ok && route.Undocumented && strings.HasPrefix(name, "GET /app/") {
			continue // a page that calls the API, and holds nothing itself
		} else if !ok {
			s.t.Fatalf("%s has no sample; add one, and say who may call it", name)
		}
		names = append(names, name)
	}
	for name := range samples {
		if !slices.Contains(names, name) {
			s.t.Fatalf("%s has a sample but is no route", name)
		}
	}
	return names
}

func (s *scene) request(route, token string) request {
	if strings.Contains(route, " /rest/") {
		return s.inShlinksAPI(route, token)
	}
	if r, ok := s.inDialect(route, token); ok {
		return r
	}
	method, path, _ := strings.Cut(route, " ")
	r := request{Method: method, Path: s.fill(path + samples[route].query), Token: token, Body: s.fill(samples[route].body)}
	switch {
	case route == "POST /":
		r.Header = map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
	case strings.HasPrefix(r.Body, "{"):
		r.Header = map[string]string{"Content-Type": "application/json"}
	case r.Body != "":
		r.Header = map[string]string{"Content-Type": "application/octet-stream"}
	}
	return r
}

// send sends a request, and renews the scene if that may have changed it.
func (s *scene) send(r request) answer {
	got := s.Do(r)
	if got.Status/100 == 2 && r.Method != http.MethodGet && r.Method != http.MethodHead && (strings.HasPrefix(r.Path, "/api/v") || strings.HasPrefix(r.Path, "/rest/")) {
		s.renew()
	}
	return got
}

// state is what the admin sees of all that a request could change.
func (s *scene) state() (state string) {
	for _, path := range []string{linksPath + "?limit=5", client.LinkPath(s.link.Slug), "/api/v1/keys", "/api/v1/blocklist", "/api/v1/audit?limit=1", s.fill("/api/v1/domains/{host}")} {
		state += s.Do(request{Path: path, Token: admin}).Expect(s.t, http.StatusOK).Body
	}
	return state
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]struct{ byKey, anonymousCreates bool }{
		"a key's link":      {true, true},
		"an anonymous link": {false, true},
		"--anonymous=false": {true, false},
		"a team's link":     {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, oneNode(t))
			if !mode.anonymousCreates {
				restartWith(s.node, "--anonymous=false")
			}
			if s.byKey = mode.byKey; name == "a team's link" {
				s.team = sceneTeam
			}
			s.renew()
			for _, route := range s.routes() {
				for _, name := range slices.Sorted(maps.Keys(s.callers())) {
					s.try(route, name, mode.anonymousCreates)
				}
			}
		})
	}
}

func (s *scene) try(route, callerName string, anonymousCreates bool) {
	c := s.callers()[callerName]
	r, want, before := s.request(route, c.token), samples[route].status, ""
	if route != "DELETE /api/v1/session" { // which the scene could not outlast
		r.Session = c.session
	}
	if !strings.HasPrefix(r.Path, "/api/v1/") && r.Path != "/" && c.session != "" {
		c = caller{} // a cookie counts nowhere else
	}
	if refusal := c.refusal(samples[route].audience, anonymousCreates); refusal != 0 {
		if want, before = refusal, s.state(); strings.HasPrefix(r.Path, yourlsPath) {
			want = http.StatusForbidden // YOURLS has no 401
		}
	} else if c.session != "" && r.Method != http.MethodGet && r.Method != "OTHER" {
		s.tryFromAnotherSite(r)
	}
	got := s.send(r)
	if got.Status != want {
		s.t.Errorf("%s with %s: got %d %.200s, want %d", route, callerName, got.Status, got.Body, want)
	}
	if before != "" && s.state() != before {
		s.t.Errorf("%s with %s was refused, yet changed something", route, callerName)
	}
	if !c.owner && !c.viewer && strings.Contains(got.Body, private) || c.role == "" && !c.admin && s.showsTeam(r, got) {
		s.t.Errorf("%s shows %s what is not theirs: %.500s", route, callerName, got.Body)
	}
	if r.Method == http.MethodGet {
		r.Method = http.MethodHead
		if got := s.send(r); got.Status != want {
			s.t.Errorf("HEAD of %s with %s: got %d, want %d", route, callerName, got.Status, want)
		}
	}
}

func TestSecretsAreNeverLogged(t *testing.T) {
	t.Parallel()
	accessLog := filepath.Join(t.TempDir(), "access.log")
	c := testcluster.Start(t, 1, "--log-level=debug", "--access-log", accessLog, "--accept-secret=the-former-secret")
	s := newScene(t, c.Nodes[0])
	s.byKey = false
	s.renew()
	for _, route := range s.routes() {
		for _, name := range []string{"an unknown token", "a revoked key", "the owner", "the admin"} {
			s.send(s.request(route, s.callers()[name].token))
		}
	}
	// fasthttp likes to quote a request that it cannot read.
	head := "POST /api/v1/links HTTP/1.1\r\nHost: short.test\r\nAuthorization: Bearer " + s.ownerKey
	for _, rest := range []string{
		"\r\nContent-Length: x\r\n\r\n", "\r\nno colon\r\n\r\n", "\x00\r\n\r\n", "\r\nContent-Length: 999999\r\n\r\n",
		"\r\nCookie: " + strings.Repeat("c", 65<<10) + "\r\n\r\n",
	} {
		conn := dial(t, s.node)
		if got := conn.ask(head + rest); got.Status/100 != 4 {
			t.Errorf("%.30q: got %d, want a refusal", rest, got.Status)
		}
		must(t, conn.Close())
	}
	s.Stop()
	requests, err := os.ReadFile(accessLog)
	must(t, err)

	founder := testcluster.Start(t, 1, "--log-level=debug", "--admin-token=").Nodes[0]
	made, err := os.ReadFile(filepath.Join(founder.Dir, server.AdminTokenFile))
	must(t, err)

	logs := s.Log() + founder.Log() + string(requests)
	if !strings.Contains(logs, "level=DEBUG") || !strings.Contains(logs, "/rotate") {
		t.Errorf("the logs are not the full ones: %.500s", logs)
	}
	for _, secret := range append(s.tokens, c.Secret, "the-former-secret", strings.TrimSpace(string(made))) {
		if at := strings.Index(logs, secret); secret != "" && at >= 0 {
			t.Errorf("a secret is logged: %s", logs[max(0, at-200):at+len(secret)])
		}
	}
}
