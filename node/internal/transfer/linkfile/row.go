package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/link/input"
)

var (
	errNotUTF8       = errors.New(`the row is not UTF-8 text; save the file as UTF-8 ("CSV UTF-8" in Excel)`)
	errNoDestination = errors.New("the row has no destination")

	terminalColour = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// links visits a link for each slug of a row, or one that has none.
func (r *reading) links(line int, values record, notes ...string) error {
	for f := range fieldCount {
		if !utf8.ValidString(values.get(f)) {
			return r.refuse(line, errNotUTF8)
		}
	}
	r.noteOnce(values.source.caveat)
	slugs, slugErr := values.slugs()
	link, err := r.link(values)
	row := Row{
		Line: line, Domain: values.domain(), Omitted: values.omitted, Past: values.past,
		layout: values.layout, deniesPassword: values.deniesPassword(), underBasePath: values.source.basePath && slugs[0] != "",
	}
	row.OwnDomain = values.source.verbatim && row.Domain != "" && row.Domain != client.DefaultDomain
	if values.source.verbatim && !values.fromJSON && !values.has(domain) {
		row.LinkHost, _ = splitShortLink(values.get(shortLink))
	}
	var slugNote string
	if slugs[0], slugNote = values.exportedSlug(slugs[0]); slugNote != "" {
		notes = append(notes, slugNote)
	}
	if row.deniesPassword && values.get(passwordHash) != "" {
		notes = append(notes, "it has its password, although hasPassword is false; to remove that, clear passwordHash too")
	}
	if link.Destination != "" { // a row with no destination, such as one of totals, is reported as that
		err = cmp.Or(values.closure(), err)
	}
	if row.Link = link; err == nil {
		err = r.readBehaviour(values, &row)
	}
	if err == nil {
		err = values.followSource(&row)
	}
	if link = row.Link; link.MaxVisits > 0 && len(slugs) > 1 {
		err = cmp.Or(err, errSharedLimit)
	}
	if row.Problem = cmp.Or(slugErr, err); row.Problem != nil {
		return r.refuseEach(row, slugs)
	}
	r.noteUnknownStatus(values)
	if prefix := values.statedBasePath(slugs[0]); prefix != "" {
		r.noteOnce(basePathNote(prefix))
	}
	var mendings []string
	link.Title, mendings = mendTitle(link.Title)
	losses := slices.Concat(row.Notes, values.losses())
	row.Altered, notes = len(losses) > 0, slices.Concat(notes, losses, mendings)
	for i, slug := range slugs {
		row.Link, row.Notes = link, slices.Clone(notes)
		if row.Link.Slug = slug; i > 0 {
			row.Domain, row.Link.Aliases = cmp.Or(values.customHost(slug), values.domain()), nil
		}
		if decoded := punycodeDecoded(slug); values.source.punycode && decoded != slug {
			row.Link.Slug = decoded
			row.Notes = append(row.Notes, fmt.Sprintf("its slug was in Punycode, and the spelling %.100q does not lead to it here", slug))
		}
		if err := r.rows.add(row); err != nil {
			return err
		}
		link.Clicks = 0 // the total is the row's, so only its first link takes it
	}
	return nil
}

// refuseEach names every slug of a row that is left out.
func (r *reading) refuseEach(row Row, slugs []string) error {
	row.Link, row.Notes = client.BatchLink{}, nil
	for _, row.Link.Slug = range slugs {
		if err := r.rows.add(row); err != nil {
			return err
		}
	}
	return nil
}

// mendTitle drops the parts that the server would refuse, since a link matters more than
// its title. Shorteners take titles from pages as they come.
func mendTitle(title string) (mended string, notes []string) {
	mended = strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && !unicode.IsSpace(c) {
			return -1
		}
		return c
	}, withoutColours(title))
	if mended != title {
		notes = append(notes, "control characters are dropped from the title")
	}
	if utf8.RuneCountInString(mended) > input.MaxTitleLength {
		notes = append(notes, fmt.Sprintf("the title is cut to %d characters", input.MaxTitleLength))
		mended = string([]rune(mended)[:input.MaxTitleLength])
	}
	return mended, notes
}

func withoutColours(title string) string {
	if !strings.Contains(title, "\x1b") {
		return title
	}
	return terminalColour.ReplaceAllString(title, "")
}

// link returns all of a row but its slug.
func (r *reading) link(values record) (link client.BatchLink, err error) {
	link.Destination, link.Title, link.Tags = values.get(destination), values.get(title), splitTags(values.get(tags))
	if link.Destination == "" {
		return link, errNoDestination
	}
	if link.CreatedAt, err = r.DateOrder.spell(values.get(createdAt)); err != nil {
		return link, fmt.Errorf("creation date: %w", err)
	}
	if link.ExpiresAt, err = r.DateOrder.spell(values.get(expiresAt)); err != nil {
		return link, fmt.Errorf("expiry: %w", err)
	}
	if link.Clicks, err = parseCount(values.get(clicks)); err != nil {
		return link, fmt.Errorf("clicks: %w", err)
	}
	code, err := parseCount(values.get(redirectStatus))
	if err != nil {
		return link, fmt.Errorf("redirect status: %w", err)
	}
	link.RedirectStatus, link.Team = int(code), values.get(team)
	if cell := values.get(forwardPath); !isNothing(cell) && !isYes(cell) && !isNo(cell) {
		return link, fmt.Errorf("forwardPath: %.40q is neither true nor false", cell)
	}
	link.ForwardPath, link.Aliases = isYes(values.get(forwardPath)), splitAliases(values.get(moreSlugs))
	link.ForwardQuery, err = values.forwardsQueries()
	return link, err
}

// followSource sets what a service did with every link's path or query, unless the file has a column for it.
func (values record) followSource(row *Row) (err error) {
	link := &row.Link
	if values.source.templates {
		var loss string
		if link.Destination, loss, err = golinkDestination(link.Destination); loss != "" {
			row.Notes = append(row.Notes, loss)
		}
		link.ForwardPath = link.ForwardPath || !values.has(forwardPath)
	}
	// The mode matters only to a destination with a query of its own, and other links stay plain.
	hasQuery := strings.Contains(link.Destination, "?") || slices.ContainsFunc(link.Rules, func(r client.Rule) bool { return strings.Contains(r.Destination, "?") })
	if values.source.replacesQueries && link.ForwardQuery && hasQuery && !values.has(queryMode) {
		link.QueryMode = client.QueryReplace
	}
	return err
}

func (values record) forwardsQueries() (bool, error) {
	switch cell := values.get(forwardQuery); {
	case isNothing(cell):
		return values.source.forwardsQueries, nil
	case isYes(cell), isNo(cell):
		return isYes(cell), nil
	default:
		return false, fmt.Errorf("forwardQuery: %.40q is neither true nor false", cell)
	}
}
