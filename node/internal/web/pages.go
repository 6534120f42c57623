package web

import "slices"

// appPage is a page that a script fills: static/js/NAME-page.js. Its template is
// templates/pages/NAME.html, or panel.html if it needs no markup of its own.
type appPage struct {
	Name, Path string
	// Group and Icon place it in the navigation, as the text nav.NAME. A page with no Group is not listed.
	Group, Icon string
	// For lists who is offered the page, in the words of audiences in static/js/roles.js. Empty is everyone.
	For string
	// Level is the cluster level from which it is listed.
	Level int
	// Under names the listed page that this one is reached from.
	Under string
}

// appPages is in the order of the navigation.
var appPages = []appPage{
	{Name: "home", Path: "/", Group: "work", Icon: "plus", For: "anonymous creator"},
	{Name: "links", Path: "/app/links", Group: "work", Icon: "link"},
	{Name: "link", Path: "/app/links/{slug}", Under: "links"},
	{Name: "rules", Path: "/app/links/{slug}/rules", Under: "links"},
	{Name: "dashboard", Path: "/app/dashboard", Group: "work", Icon: "chart", For: "known"},
	{Name: "top", Path: "/app/top", Group: "work", Icon: "clock", For: "member"},
	{Name: "tags", Path: "/app/tags", Group: "work", Icon: "tag", For: "known"},
	{Name: "trash", Path: "/app/trash", Group: "work", Icon: "delete", For: "known", Level: 2},
	{Name: "transfer", Path: "/app/transfer", Group: "work", Icon: "download", For: "known"},
	{Name: "docs", Path: "/app/docs", Group: "work", Icon: "code"},

	{Name: "teams", Path: "/app/teams", Group: "access", Icon: "team", For: "member", Level: 2},
	{Name: "members", Path: "/app/teams/{name}", Under: "teams"},
	{Name: "users", Path: "/app/users", Group: "access", Icon: "user", For: "admin", Level: 2},
	{Name: "keys", Path: "/app/keys", Group: "access", Icon: "key", For: "manager"},
	{Name: "audit", Path: "/app/audit", Group: "access", Icon: "clock", For: "admin", Level: 2},
	{Name: "account", Path: "/app/account"},
	{Name: "sign-in", Path: "/app/sign-in"},
	{Name: "invitation", Path: "/app/invitation"},
	{Name: "setup", Path: "/app/setup"},

	{Name: "domains", Path: "/app/domains", Group: "service", Icon: "globe", For: "admin", Level: 2},
	{Name: "domain", Path: "/app/domains/{host}", Under: "domains"},
	{Name: "blocklist", Path: "/app/blocklist", Group: "service", Icon: "blocked", For: "admin"},
	{Name: "webhooks", Path: "/app/webhooks", Group: "service", Icon: "arrow", For: "admin", Level: 2},
	{Name: "misses", Path: "/app/unknown-slugs", Group: "service", Icon: "search", For: "admin", Level: 2},
	{Name: "settings", Path: "/app/settings", Group: "service", Icon: "sliders", For: "admin", Level: 2},
	{Name: "cluster", Path: "/app/cluster", Group: "service", Icon: "nodes", For: "admin"},
}

// navigationGroup is a run of listed pages, with the heading nav.group.NAME.
type navigationGroup struct {
	Name  string
	Pages []navigationEntry
}

type navigationEntry struct {
	appPage
	Current string // the value of aria-current
}

// Navigation returns the listed pages. A script hides those that are not for the reader.
func (p page) Navigation() (groups []navigationGroup) {
	for _, listed := range appPages {
		if listed.Group == "" || listed.Level > max(p.Level, 1) {
			continue
		}
		entry := navigationEntry{appPage: listed}
		if listed.Name == p.Name {
			entry.Current = "page"
		} else if slices.ContainsFunc(appPages, func(a appPage) bool { return a.Name == p.Name && a.Under == listed.Name }) {
			entry.Current = "true"
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != listed.Group {
			groups = append(groups, navigationGroup{Name: listed.Group})
		}
		last := &groups[len(groups)-1]
		last.Pages = append(last.Pages, entry)
	}
	return groups
}
