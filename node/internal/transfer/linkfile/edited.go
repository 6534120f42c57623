package linkfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// exportedSlug returns the slug of a row of slugring's export. A spreadsheet rewrites a slug that looks like
// a number or a truth value, as 007 to 7, and leaves its short link alone. Any other difference gets a note.
func (values record) exportedSlug(cell string) (slug, note string) {
	_, exported := splitShortLink(values.get(shortLink))
	if !values.source.verbatim || cell == "" || exported == "" || exported == norm.NFC.String(cell) || strings.HasSuffix(exported, "/"+cell) {
		return cell, ""
	}
	was, notNumber := strconv.ParseFloat(exported, 64)
	is, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	rounded := strings.Contains(cell, "E+") && fmt.Sprintf("%.1e", was) == fmt.Sprintf("%.1e", is)
	if notNumber == nil && err == nil && (was == is || rounded) || (cell == "TRUE" || cell == "FALSE") && strings.EqualFold(cell, exported) {
		return exported, ""
	}
	return cell, fmt.Sprintf("its short link has the slug %.100q, and that link stays as it is; slugring rename gives a link another slug", exported)
}

// Kept returns the names, as in client.BatchLink.Keep, of what an update must not take from a row, since the row does not speak of it.
func (r Row) Kept() []string {
	keep := slices.DeleteFunc(slices.Clone(r.layout.omitted), func(name string) bool { return name == "card" || name == "hasPassword" })
	for _, part := range []struct {
		field
		name string
	}{{cardTitle, "card.title"}, {cardDescription, "card.description"}, {cardImage, "card.imageUrl"}} {
		if !r.layout.has(part.field) {
			keep = append(keep, part.name)
		}
	}
	// An empty cell opens no link: that takes hasPassword false as well.
	if r.Link.Password == "" && r.Link.PasswordHash == "" && !r.deniesPassword {
		keep = append(keep, "hasPassword")
	}
	if r.Link.QueryMode != "" {
		keep = slices.DeleteFunc(keep, func(name string) bool { return name == "queryMode" })
	}
	return keep
}

func (values record) deniesPassword() bool {
	cell := values.get(hasPassword)
	return isNo(cell) && !isNothing(cell)
}
