package importer

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
)

const (
	// maxHosts is as many as a cluster can register.
	maxHosts      = 10_000
	maxNotedHosts = 20
)

// hosts puts each row on its own domain, if the cluster has that, and otherwise on the default domain.
type hosts struct {
	*Importer
	note    func(string)
	domains map[string]string // by a row's Domain
	noted   int
}

func (h *hosts) place(ctx context.Context, row *linkfile.Row) (err error) {
	given := cmp.Or(h.Domain, row.Domain)
	if usable := row.Problem == nil; !usable {
		row.Link.Domain = h.domains[given]
		return nil
	}
	if given != "" || !h.Update {
		row.Link.Domain, err = h.domainOf(ctx, given, row.MainDomain)
		return err
	}
	// With its column removed, a domain's row would overwrite the default domain's link with the same slug.
	domain, err := h.domainOf(ctx, row.LinkHost, true)
	if row.Link.Domain = ""; domain != "" {
		row.Problem = fmt.Errorf("its short link is on %s, but the file has no column domain; put that back, or name the domain with --domain", domain)
	}
	return err
}

// domainOf is find, once for each host.
func (h *hosts) domainOf(ctx context.Context, given string, isMain bool) (string, error) {
	if domain, known := h.domains[given]; known || given == "" {
		return domain, nil
	}
	if len(h.domains) == maxHosts {
		return "", fmt.Errorf("the file names over %d domains; split it, or choose one with --domain", maxHosts)
	}
	domain, err := h.find(ctx, given, isMain)
	if err == nil {
		h.domains[given] = domain
	}
	return domain, err
}

func (h *hosts) find(ctx context.Context, given string, isMain bool) (domain string, err error) {
	host, _, invalid := input.Domain(given)
	if invalid != nil && h.Domain == "" {
		return "", nil //nolint:nilerr // a file may give a number or a node's address
	}
	if h.awaits(host) {
		return host, nil
	}
	// A dry run of one link says whether the host is registered, which domain it is a name of, and whether the node knows domains at all.
	var results []client.BatchResult
	err = h.Retry.Do(ctx, func() (err error) {
		probe := client.BatchLink{Create: client.Create{Domain: given, Destination: "https://example.com/", Team: h.Team}}
		results, err = h.Client.Batch(ctx, client.Batch{DryRun: true, Links: []client.BatchLink{probe}})
		return err
	})
	if err != nil {
		return "", err
	}
	switch result := results[0]; {
	case result.Link != nil:
		return result.Link.Domain, nil
	case !lacksDomain(result):
		return host, nil // each row gets its own answer, which may depend on its team
	case h.Domain != "":
		return "", &client.Problem{Status: result.Status, Detail: result.Detail, Code: result.Code, Values: result.Values, Field: "domain"}
	}
	if h.noted++; h.noted <= maxNotedHosts && host != client.DefaultDomain && !isMain {
		h.note(fmt.Sprintf("the domain %s is not registered, so its links go to the default domain. "+
			"To keep them on their own, run slugring domain add %[1]s before the import", host))
	}
	return "", nil
}

// lacksDomain includes the answer of the first release, which refuses the field.
func lacksDomain(result client.BatchResult) bool {
	unknownField := result.Status == http.StatusBadRequest && strings.Contains(result.Detail, `unknown field "domain"`)
	return unknownField || result.Code == code.DomainUnknown || result.Code == code.HostInvalid || result.Code == code.LevelTooLow && result.Field == "domain"
}

// nameOf returns a row's name as the cluster will spell it, if it has a valid slug.
func nameOf(row linkfile.Row) (_ link.Name, ok bool) {
	slug, err := input.SlugOn(row.Link.Domain, row.Link.Slug)
	return link.Name{Domain: row.Link.Domain, Slug: slug}, err == nil
}
