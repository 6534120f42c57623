package api_test

import (
	"maps"
	"strings"
)

// A manage token gets as far as the link in Shlink's API too. Package shlink_test has keys with other roles.
func init() {
	const api, one = "/rest/{version}", "/rest/{version}/short-urls/{path}"
	maps.Copy(samples, map[string]sample{
		"GET /rest/health":             {everyone, 200, "", ""},
		"GET " + api + "/health":       {everyone, 200, "", ""},
		"GET " + api + "/mercure-info": {keyHolders, 501, "", ""},

		"GET " + api + "/short-urls":         {keyHolders, 200, "", ""},
		"POST " + api + "/short-urls":        {keyHolders, 200, "", `{"longUrl":"` + target + `","findIfExists":true}`},
		"GET " + api + "/short-urls/shorten": {keyHolders, 200, "?longUrl=" + target, ""},
		"GET " + one:                         {readers, 200, "", ""},
		"PATCH " + one:                       {owners, 200, "", `{"longUrl":"https://example.com/new"}`},
		"DELETE " + one:                      {owners, 204, "", ""},
		"GET " + one + "/redirect-rules":     {readers, 200, "", ""},
		"POST " + one + "/redirect-rules":    {owners, 200, "", `{"redirectRules":[]}`},
		"GET " + one + "/visits":             {readers, 200, "", ""},
		"DELETE " + one + "/visits":          {keyOwners, 200, "", ""},

		"GET " + api + "/tags":               {keyHolders, 200, "", ""},
		"GET " + api + "/tags/stats":         {keyHolders, 200, "", ""},
		"PUT " + api + "/tags":               {keyHolders, 404, "", `{"oldName":"old","newName":"new"}`},
		"DELETE " + api + "/tags":            {keyHolders, 204, "?tags[]=old", ""},
		"GET " + api + "/tags/{path}/visits": {keyHolders, 404, "", ""},

		"GET " + api + "/domains":               {keyHolders, 200, "", ""},
		"PATCH " + api + "/domains/redirects":   {admins, 200, "", `{"domain":"{host}","baseUrlRedirect":"` + target + `"}`},
		"GET " + api + "/domains/{host}/visits": {keyHolders, 200, "", ""},

		"GET " + api + "/visits":            {keyHolders, 200, "", ""},
		"GET " + api + "/visits/non-orphan": {keyHolders, 200, "", ""},
		"GET " + api + "/visits/orphan":     {admins, 200, "", ""},
		"DELETE " + api + "/visits/orphan":  {admins, 200, "", ""},
	})
}

// inShlinksAPI fills in a route's sample, and puts the token where Shlink takes it.
func (s *scene) inShlinksAPI(route, token string) request {
	method, path, _ := strings.Cut(strings.NewReplacer("{version}", "v3", "{path}", "{slug}").Replace(route), " ")
	r := request{Method: method, Path: s.fill(path + samples[route].query), Body: s.fill(samples[route].body)}
	if strings.HasSuffix(path, "/shorten") {
		r.Path += "&apiKey=" + token
	} else {
		r.Header = map[string]string{"X-Api-Key": token}
	}
	return r
}
