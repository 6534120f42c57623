package completion

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/slugring/slugring/node/client"
)

const (
	// clusterTimeout is how long a key press may hold up the prompt.
	clusterTimeout = 3 * time.Second
	pageSize       = 100
)

// source asks a node for names. A failed call gives none: a prompt has no place for an error.
type source func(ctx context.Context, node *client.Client, typed string) []candidate

// sources are keyed by a flag, or by an argument's name after as much of its command as it takes to tell it apart.
// The longest key wins, and nil stands for something new.
var sources = map[string]source{
	"--team": teams, "--move-to": teams, "team name": teams, "team create name": nil,
	"--tag": tags, "--add-tag": tags, "--remove-tag": tags, "tags from": tags, "tags to": tags,
	"--domain": domains, "--alias-of": domains, "domain host": domains, "domain add host": nil,
	"slug": slugs, "slugs": slugs, "undelete slug": deletedSlugs,
	"email": users, "user invite email": nil,
	"key name": keys, "key create name": nil,
	"block remove host": blocked, "cluster name": nodes, "webhook id": webhooks, "settings name=value": settings,
}

func (l *line) source(value *kong.Value) source {
	if value.Flag != nil {
		return sources["--"+value.Name]
	}
	var path []string
	for command := l.command; command.Parent != nil; command = command.Parent {
		path = slices.Insert(path, 0, command.Name)
	}
	for size := len(path); size >= 0; size-- {
		if found, ok := sources[strings.Join(append(path[:size], value.Name), " ")]; ok {
			return found
		}
	}
	return nil
}

// askCluster calls the node that the command would call, but only with a token.
func (l *line) askCluster(ctx context.Context, value *kong.Value, typed string) []candidate {
	ask, urlFlag := l.source(value), l.flag("--url")
	if ask == nil || urlFlag == nil {
		return nil
	}
	token := readToken(l.flags["token"], l.flags["token-file"])
	if l.flags["token"]+l.flags["token-file"] == "" {
		token = readToken(os.Getenv("SLUGRING_TOKEN"), os.Getenv("SLUGRING_TOKEN_FILE"))
	}
	if token == "" {
		return nil
	}
	url, given := l.flags["url"]
	if !given {
		if url = os.Getenv("SLUGRING_URL"); url == "" {
			url = urlFlag.Default
		}
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	return ask(ctx, client.New(url, token).OnDomain(l.flags["domain"]), typed)
}

func readToken(token, file string) string {
	if file == "" {
		return token
	}
	if inHome, ok := strings.CutPrefix(file, "~/"); ok { // a shell expands it only when the command runs
		file = os.Getenv("HOME") + "/" + inHome
	}
	text, _ := os.ReadFile(file) // the command itself reports a missing file
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
}

func slugs(ctx context.Context, node *client.Client, typed string) []candidate {
	return listSlugs(ctx, node, client.ListQuery{Text: typed, Limit: pageSize})
}

func deletedSlugs(ctx context.Context, node *client.Client, _ string) []candidate {
	return listSlugs(ctx, node, client.ListQuery{Deleted: true, Limit: pageSize})
}

func listSlugs(ctx context.Context, node *client.Client, query client.ListQuery) []candidate {
	page, _ := node.List(ctx, query)
	return each(page.Links, func(link client.Link) candidate { return candidate{link.Slug, link.Title} })
}

func tags(ctx context.Context, node *client.Client, typed string) []candidate {
	page, _ := node.Tags(ctx, client.TagQuery{Prefix: typed, Limit: pageSize, NoCounts: true})
	return each(page.Tags, func(tag client.TagCount) candidate { return candidate{text: tag.Tag} })
}

func teams(ctx context.Context, node *client.Client, _ string) []candidate {
	all, _ := node.Teams(ctx)
	return each(all.Teams, func(team client.Team) candidate { return candidate{text: team.Name} })
}

func domains(ctx context.Context, node *client.Client, _ string) []candidate {
	all, _ := node.Domains(ctx)
	return each(all.Domains, func(domain client.Domain) candidate { return candidate{text: domain.Host} })
}

func users(ctx context.Context, node *client.Client, typed string) []candidate {
	page, _ := node.Users(ctx, typed, "")
	return each(page.Users, func(user client.User) candidate { return candidate{text: user.Email} })
}

func keys(ctx context.Context, node *client.Client, _ string) []candidate {
	all, _ := node.Keys(ctx)
	return each(all.Keys, func(key client.Key) candidate { return candidate{key.Name, key.Team} })
}

func blocked(ctx context.Context, node *client.Client, _ string) []candidate {
	all, _ := node.Blocked(ctx)
	return each(all.Hosts, func(host string) candidate { return candidate{text: host} })
}

func nodes(ctx context.Context, node *client.Client, _ string) []candidate {
	cluster, _ := node.Cluster(ctx)
	return each(cluster.Nodes, func(member client.Node) candidate { return candidate{member.Name, member.Zone} })
}

func webhooks(ctx context.Context, node *client.Client, _ string) []candidate {
	all, _ := node.Webhooks(ctx)
	return each(all.Webhooks, func(webhook client.Webhook) candidate { return candidate{webhook.ID, webhook.URL} })
}

func settings(ctx context.Context, node *client.Client, _ string) []candidate {
	var all map[string]json.RawMessage
	_ = node.Call(ctx, http.MethodGet, "/api/v1/settings", nil, &all)
	return each(slices.Sorted(maps.Keys(all)), func(name string) candidate { return candidate{name + "=", string(all[name])} })
}
