package v1

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
)

//go:embed openapi/history.yaml
var historyOpenAPI string

func (h linkRoutes) addHistory(table *route.Table) {
	table.Add(historyOpenAPI,
		route.Route{Method: http.MethodGet, Path: "/api/v1/links/{slug}/history", Access: route.Owner, Pool: route.Queries, Handle: h.history},
		route.Route{Method: http.MethodPost, Path: "/api/v1/links/{slug}/restore", Access: route.Owner, Handle: h.restore},
	)
}

func (h linkRoutes) history(r *route.Request) error {
	revisions, err := h.links.History(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	answer, baseURL := client.History{Revisions: make([]client.Revision, len(revisions))}, r.BaseURL()
	for i, l := range revisions {
		change, changed := l.LastChange(), []string{}
		if i+1 < len(revisions) {
			changed = changedFields(revisions[i+1], l)
		}
		answer.Revisions[i] = client.Revision{
			Revision: change.Revision, At: change.At.Truncate(time.Second), By: cmp.Or(string(change.By), "anonymous"),
			Action: string(change.Action), Changed: changed, Link: View(baseURL, l),
		}
	}
	return r.JSON(http.StatusOK, answer)
}

// changedFields compares the JSON of two revisions, so that a new field needs no code here.
func changedFields(before, after link.Link) []string {
	fieldsOf := func(l link.Link) (fields map[string]json.RawMessage) {
		_ = json.Unmarshal(route.EncodeJSON(View("", l.Untrashed())), &fields) // it is an object
		fields["password"] = json.RawMessage(l.PasswordHash)                   // a new one changes nothing that is shown
		return fields
	}
	old, current := fieldsOf(before), fieldsOf(after)
	if before.PasswordHash != after.PasswordHash { // no view shows it
		current["password"] = json.RawMessage("true")
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(current))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return bytes.Equal(old[name], current[name]) })
}

func (h linkRoutes) restore(r *route.Request) error {
	l, err := h.links.Restorable(r.Context(), r.Caller, linkName(r))
	if err != nil {
		return err
	}
	var body client.RestoreLink
	if len(r.Body()) > 0 {
		if err := r.DecodeJSON(&body); err != nil {
			return err
		}
	}
	if body.Revision == nil {
		l, err = h.links.Undelete(r.Context(), r.Caller, l, ifMatch(r))
	} else {
		l, err = h.links.Revert(r.Context(), r.Caller, l, *body.Revision, r.Host(), ifMatch(r))
	}
	if err != nil {
		return err
	}
	setETag(r, l)
	return r.JSON(http.StatusOK, h.view(r.BaseURL(), l))
}
