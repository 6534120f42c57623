// Package remote imports the links of a running Shlink, YOURLS or Kutt through its API. It only reads there, and keeps
// no state: a second run lists the links again, and reads the visits only of those that the cluster lacks some of.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/transfer/importer"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"github.com/slugring/slugring/node/internal/transfer/visitlog"
)

// maxLinks bounds the memory that finds repeats, to about 400 MiB.
const maxLinks = 20_000_000

// Config names a service.
type Config struct {
	Kind, URL, Token string
	// Timeout is for one answer, and RetryFor is how long one call may go on failing.
	Timeout, RetryFor time.Duration
}

func (c Config) name() string {
	return map[string]string{"shlink": "Shlink", "yourls": "YOURLS", "kutt": "Kutt"}[strings.ToLower(c.Kind)]
}

// dialect is what differs between the services.
type dialect interface {
	// begin checks the token, and returns the service's domains, with client.DefaultDomain for the main one.
	begin(ctx context.Context, note func(string)) ([]client.NewDomain, error)
	// orders are those in which the links can be listed, best first.
	orders() []string
	// list returns the page that begins after some links.
	list(ctx context.Context, order string, skip int) (page, error)
}

type page struct {
	links []listed
	total int
}

// listed is a link as its service lists it.
type listed struct {
	members    object
	host, slug string // host is empty for the main domain
	clicks     uint64
	// complete adds the members that take a call of their own. It may be nil.
	complete func(context.Context) error
	past     *linkfile.Past
	allDated bool // past.Visits is exact
}

// object is a link's JSON. All of it goes to linkfile, which knows the fields with which other versions and forks close a link.
type object map[string]json.RawMessage

func (o object) set(name, text string) { o[name], _ = json.Marshal(text) } // strings always marshal

// decodeLink reads a link twice: as it is, and into the fields that its dialect needs.
func decodeLink(text json.RawMessage, fields any) (members object, err error) {
	if err = json.Unmarshal(text, &members); err == nil {
		err = json.Unmarshal(text, fields)
	}
	if err != nil || members == nil {
		return nil, errors.New("the list holds something that is no link; check --from")
	}
	return members, nil
}

// Service is a running service, for one import.
type Service struct {
	api     *api
	dialect dialect

	links, total, visits atomic.Uint64 // read so far

	mu      sync.Mutex
	result  client.ServiceImport
	pending map[int]*linkCounts // by its number, what each link that has no outcome yet has in the service
}

type linkCounts struct {
	client.ImportCounts
	known bool // DatedVisits is
}

// New checks a Config, and calls nothing.
func New(config Config) (*Service, error) {
	switch {
	case config.name() == "":
		return nil, errors.New("--from takes shlink, yourls or kutt; import another service's links from a file")
	case config.Token == "":
		return nil, fmt.Errorf("--from needs a token of %s in --source-token, --source-token-file or SLUGRING_SOURCE_TOKEN", config.name())
	case strings.ContainsFunc(config.Token, unicode.IsControl):
		return nil, errors.New("the source token holds a line break or another control character; give the token alone")
	case config.Timeout <= 0:
		return nil, errors.New("--source-timeout must be over 0")
	}
	a, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	s := &Service{api: a, pending: map[int]*linkCounts{}}
	s.dialect = map[string]dialect{
		"Shlink": &shlink{api: a, visits: &s.visits}, "YOURLS": &yourls{api: a}, "Kutt": &kutt{api: a, visits: &s.visits},
	}[config.name()]
	return s, nil
}

// Name is the product's, such as Shlink.
func (s *Service) Name() string { return s.api.name() }

// Progress says how much has been read. It may be called during Import.
func (s *Service) Progress() (links, total, visits uint64) {
	return s.links.Load(), s.total.Load(), s.visits.Load()
}

// Import runs job on the service's links, and registers their domains with the cluster. The caller fills in the result's ImportReport.
func (s *Service) Import(ctx context.Context, job *importer.Importer, cluster *client.Client) (client.ServiceImport, error) {
	domains := newRegistrar(cluster, job)
	report := job.Report
	job.Compare, job.Awaited = true, domains.awaits
	job.Report = func(outcome importer.Outcome) {
		s.compare(outcome)
		report(outcome)
	}
	err := job.RunRows(ctx, func(ctx context.Context, note func(string), visit func(linkfile.Row) error) error {
		domains.note = note
		known, err := s.dialect.begin(ctx, note)
		if err != nil {
			return err
		}
		exact, inexact := s.api.exactLinks(ctx)
		if inexact != nil && !errors.Is(inexact, errInexact) {
			return inexact
		}
		if err := domains.registerAll(ctx, known); err != nil {
			return err
		}
		objects := linkfile.NewObjects(note)
		err = s.eachLink(ctx, func(l listed) error {
			if err := domains.register(ctx, client.NewDomain{Host: l.host}); err != nil {
				return err
			}
			return visit(s.rowOf(l, objects, exact))
		})
		return cmp.Or(err, inexact)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Source.Links, s.result.Domains = max(s.total.Load(), s.links.Load()), domains.registered()
	return s.result, err
}

// eachLink visits each link once. Pages by offset skip links when one is deleted meanwhile, or when the
// database orders ties differently from page to page. So it lists again, in another order, while some are missing.
func (s *Service) eachLink(ctx context.Context, visit func(listed) error) error {
	seen := map[uint64]struct{}{}
	most := 0 // that the service has said it has
	for _, order := range s.dialect.orders() {
		var previous uint64 // the first link of the page before
		for skip := 0; ; {
			next, err := s.dialect.list(ctx, order, skip)
			if err != nil {
				return err
			}
			most = max(most, next.total)
			s.total.Store(uint64(next.total))
			if len(next.links) == 0 || next.links[0].key() == previous { // old versions of YOURLS do not page
				break
			}
			if len(seen) > maxLinks {
				return fmt.Errorf("an import from a service takes at most %d links", maxLinks)
			}
			if err := visitNew(ctx, next.links, seen, visit); err != nil {
				return err
			}
			if previous, skip = next.links[0].key(), skip+len(next.links); skip >= next.total {
				break
			}
		}
		if len(seen) >= most {
			return nil
		}
	}
	if total := s.total.Load(); uint64(len(seen)) < total {
		return fmt.Errorf("%s says that it has %d links, and lists only %d different ones", s.Name(), total, len(seen))
	}
	return nil
}

func (l listed) key() uint64 { return xxhash.Sum64String(l.host + "/" + l.slug) }

func visitNew(ctx context.Context, links []listed, seen map[uint64]struct{}, visit func(listed) error) error {
	for _, l := range links {
		if _, repeated := seen[l.key()]; repeated {
			continue
		}
		seen[l.key()] = struct{}{}
		if l.complete != nil {
			if err := l.complete(ctx); err != nil {
				return err
			}
		}
		if err := visit(l); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) rowOf(l listed, objects *linkfile.Objects, exact exactLinks) linkfile.Row {
	number := int(s.links.Add(1))
	text, _ := json.Marshal(l.members) // it was JSON before
	row := objects.Row(number, exact.replace(l, text))
	if row.Link.Slug == "" && row.Problem == nil {
		row.Problem = errors.New("it is listed with no slug")
	}
	if row.OwnDomain, row.MainDomain = l.host != "", l.host == ""; row.OwnDomain {
		row.Domain = strings.ToLower(l.host)
	}
	counts := &linkCounts{ImportCounts: client.ImportCounts{Clicks: l.clicks}, known: l.past == nil}
	if l.past != nil {
		if l.allDated {
			counts.DatedVisits, counts.known = l.past.Visits, true
		}
		row.Past = &linkfile.Past{Visits: l.past.Visits, Read: func(ctx context.Context) (*visitlog.Log, error) {
			log, err := l.past.Read(ctx)
			if refused(err) && !hasStatus(err, http.StatusUnauthorized) { // as when the link was deleted a moment ago
				return nil, fmt.Errorf("%w: %w", linkfile.ErrNoPast, err)
			}
			if err == nil {
				counts.DatedVisits, counts.known = log.Visits(), true
			}
			return log, err
		}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending[number] = counts
	return row
}

// compare counts no more here than the link had there, since it may have had visits here too.
func (s *Service) compare(outcome importer.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	had := s.pending[outcome.Line]
	if !had.known { // they were not read, since the cluster has them all, or else they could not be
		had.DatedVisits = min(had.Clicks, outcome.DatedVisits)
	}
	delete(s.pending, outcome.Line)
	source, here := &s.result.Source, &s.result.Here
	source.Clicks, source.DatedVisits = source.Clicks+had.Clicks, source.DatedVisits+had.DatedVisits
	if outcome.Link != nil {
		here.Links++
		here.Clicks += min(had.Clicks, outcome.Clicks)
		here.DatedVisits += min(had.DatedVisits, outcome.DatedVisits)
	}
}
