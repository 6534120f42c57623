package api_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

const yourlsPath, kuttPrefix = "/yourls-api.php", "/api/v2/"

// Package dialects_test compares each of YOURLS's actions with v1.
func init() {
	const links, one = kuttPrefix + "links", kuttPrefix + "links/{id}"
	maps.Copy(samples, map[string]sample{
		"GET " + yourlsPath:  {keyHolders, 200, "?action=stats&filter=last&limit=5", ""},
		"POST " + yourlsPath: {keyHolders, 200, "?action=list", ""},

		"GET " + links:                 {keyHolders, 200, "", ""},
		"POST " + links:                {keyHolders, 201, "", `{"target":"https://example.com/new"}`},
		"PATCH " + one:                 {keyOwners, 200, "", `{"target":"https://example.com/new"}`},
		"DELETE " + one:                {keyOwners, 200, "", ""},
		"GET " + one + "/stats":        {keyOwners, 200, "", ""},
		"DELETE " + one + "/stats":     {keyOwners, 200, "", ""},
		"GET " + kuttPrefix + "users":  {keyHolders, 200, "", ""},
		"GET " + kuttPrefix + "health": {everyone, 200, "", ""},
	})
}

// inDialect fills in the sample of a route of YOURLS or Kutt, and puts the token where they take it.
func (s *scene) inDialect(route, token string) (_ request, ok bool) {
	method, path, _ := strings.Cut(route, " ")
	r := request{Method: method, Path: path + samples[route].query, Body: samples[route].body}
	if path == yourlsPath {
		r.Path += "&signature=" + url.QueryEscape(token)
		return r, true
	}
	if !strings.HasPrefix(path, kuttPrefix) {
		return request{}, false
	}
	if strings.Contains(path, "{id}") {
		var found struct{ Data []struct{ ID string } }
		s.Do(request{Path: kuttPrefix + "links?apikey=" + admin + "&search=" + url.QueryEscape(s.link.ShortURL)}).Expect(s.t, http.StatusOK).Decode(s.t, &found)
		r.Path = strings.Replace(path, "{id}", found.Data[0].ID, 1)
	}
	r.Header = map[string]string{"X-API-Key": token}
	return r, true
}
