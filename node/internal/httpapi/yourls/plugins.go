package yourls

import (
	"net/http"
	"slices"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// pluginAnswer has a statusCode that is a number, unlike the core's.
func pluginAnswer(status int, message string, more ...field) answer {
	return answer{status, append(object{{"statusCode", number(status)}, {"message", text(message)}}, more...), message}
}

func (c call) lacks(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c.get(name) == "" })
}

func missingParameter() (answer, error) {
	return pluginAnswer(http.StatusBadRequest, "error: missing param"), nil
}

func (c call) delete() (answer, error) {
	if c.lacks("shorturl") {
		return missingParameter()
	}
	name := c.name(c.get("shorturl"))
	owned, err := c.Links.Owned(c.Context(), c.Caller, name)
	if err != nil {
		return answer{}, err
	}
	if err := c.Links.RefuseAlias(name, owned); err != nil {
		return answer{}, err
	}
	return pluginAnswer(http.StatusOK, "success: deleted"), c.Links.Delete(c.Context(), c.Caller, owned, links.AnyVersion)
}

func (c call) update() (answer, error) {
	if c.lacks("shorturl", "url") {
		return missingParameter()
	}
	owned, err := c.Links.Owned(c.Context(), c.Caller, c.name(c.get("shorturl")))
	if err != nil {
		return answer{}, err
	}
	return c.edit(owned, func(o *link.Options) { o.Destination = c.get("url") })
}

func (c call) changeKeyword() (_ answer, err error) {
	if c.lacks("newshorturl") || c.lacks("oldshorturl") && c.lacks("url") {
		return missingParameter()
	}
	name := c.name(c.get("oldshorturl"))
	if c.lacks("oldshorturl") {
		found, err := c.leadingTo(c.get("url"))
		if err != nil {
			return answer{}, err
		}
		if len(found) > 1 {
			return answer{}, refusal.New(refusal.Conflict, "several links lead to this URL; name one with oldshorturl")
		}
		name = found[0].Name
	}
	owned, err := c.Links.Owned(c.Context(), c.Caller, name)
	if err != nil {
		return answer{}, err
	}
	return c.edit(owned, func(o *link.Options) {
		o.Aliases, o.Renamed = append(slices.Clip(o.Aliases), owned.Slug), c.name(c.get("newshorturl")).Slug
		if !c.lacks("url") {
			o.Destination = c.get("url")
		}
	})
}

// edit also sets the title. auto would have it fetched from the destination, which slugring never requests.
func (c call) edit(owned link.Link, change func(*link.Options)) (answer, error) {
	_, err := c.Links.Edit(c.Context(), c.Caller, owned, func(o *link.Options) {
		change(o)
		if title := c.get("title"); title != "" && title != "keep" && title != "auto" {
			o.Title = title
		}
	}, c.Host(), links.AnyVersion)
	return pluginAnswer(http.StatusOK, "success: updated"), err
}

func (c call) findKeyword() (answer, error) {
	if c.lacks("url") {
		return missingParameter()
	}
	found, err := c.leadingTo(c.get("url"))
	if err != nil {
		return answer{}, err
	}
	keywords := make(array, len(found))
	for i := range found {
		keywords[i] = text(found[i].Shown().Slug)
	}
	keyword := field{"keyword", keywords[0]}
	if one := c.get("exactly_one"); one == "false" || one == "0" {
		keyword.value = keywords
	}
	result := pluginAnswer(http.StatusOK, "success: found", keyword)
	result.simple = found[0].Shown().Slug
	return result, nil
}

// leadingTo returns the links with a destination that the caller may read, oldest first, or NotFound.
func (c call) leadingTo(given string) ([]link.Link, error) {
	wanted, err := c.Links.Check(links.Draft{Options: link.Options{Destination: given}, Host: c.Host()})
	if err != nil {
		return nil, err
	}
	if err := c.Reserve(route.Searches); err != nil {
		return nil, err
	}
	const searchedBytes = 900 // within the limit of a search
	query := c.selection()
	query.Text = wanted.Destination[:min(len(wanted.Destination), searchedBytes)]
	found, all, err := c.Reports.Gather(c.Context(), c.Caller, query)
	found = slices.DeleteFunc(found, func(l link.Link) bool { return l.Destination != wanted.Destination })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0 && !all:
		return nil, refusal.BadInput("too many links have this URL as part of theirs to look for it; name the link by its keyword")
	case len(found) == 0:
		return nil, links.NotFound()
	}
	slices.Reverse(found)
	return found, nil
}
