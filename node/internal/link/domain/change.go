package domain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/collection"
)

const (
	maxURLBytes = 2048
	// MaxTeams is the most teams that a domain can be limited to.
	MaxTeams = 200
)

// Registration is a domain as an admin asked for it. Its Teams are checked already.
type Registration struct {
	Host, AliasOf string
	Options
	// RequestHost is the one by which the caller reached this service.
	RequestHost string
}

// Register adds a domain. Its notes say what that changes for the links and pages that the host has served so far.
func (r *Registry) Register(ctx context.Context, asked Registration) (_ *Domain, notes []string, err error) {
	if err := store.RequireLevel(r.cluster, 2, "a domain"); err != nil {
		return nil, nil, err
	}
	host, err := newHost(asked.Host)
	if err != nil {
		return nil, nil, refusal.InField("host", err)
	}
	wanted := record{Options: asked.Options, CreatedAt: r.clock.Now().UTC().Truncate(time.Second)}
	if strings.TrimSpace(asked.AliasOf) != "" {
		if wanted.AliasOf, err = r.aliasTarget(ctx, asked.AliasOf); err != nil {
			return nil, nil, refusal.InField("aliasOf", err)
		}
	}
	if err := r.check(host, &wanted, Options{}, asked.RequestHost); err != nil {
		return nil, nil, err
	}
	if notes, err = r.notes(ctx, host, &wanted, asked.RequestHost); err != nil {
		return nil, nil, err
	}
	if len(r.index.Get().sites) >= maxDomains {
		return nil, nil, refusal.New(refusal.Conflict, "a cluster has at most %d domains", maxDomains)
	}
	err = r.write(ctx, host, func(stored *record, exists bool) error {
		if exists {
			return refusal.InField("host", refusal.New(refusal.Conflict, "the domain %s is registered already", host).WithCode(code.DomainTaken).About(host))
		}
		*stored = wanted
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	registered, err := r.held(host)
	return registered, notes, err
}

func newHost(given string) (string, error) {
	host, port, err := input.Domain(given)
	switch {
	case err != nil:
		return "", err
	case port != "":
		return "", refusal.BadInput("a domain is served on every port, so leave out :%s", port).WithCode(code.HostInvalid).About(given)
	case host == Default, host == "localhost":
		return "", refusal.BadInput("the name %s always means the default domain", host).WithCode(code.HostInvalid).About(given)
	}
	return host, nil
}

func (r *Registry) aliasTarget(ctx context.Context, given string) (string, error) {
	target, err := r.Get(ctx, given)
	switch {
	case err != nil:
		return "", AsInput(err)
	case target.AliasOf != "":
		return target.AliasOf, nil
	}
	return target.Host, nil
}

// AsInput makes an unknown domain the fault of a body that names it. In a path it is a resource that is not there.
func AsInput(err error) error {
	if why := refusal.Of(err); why != nil && why.Code == code.DomainUnknown {
		why.Kind = refusal.Invalid
		return why
	}
	return err
}

func (r *record) servesDefaultLinks() bool { return r.Inherit || r.AliasOf == Default }

// servesApp reports a host that is known to be how people reach this service.
func (r *Registry) servesApp(host, requestHost string) bool {
	asked, _, _ := input.Domain(requestHost)
	return host == asked || host == r.rules.BaseHost()
}

// check puts a record's URLs in the form to store. Those of accepted are not judged again.
func (r *Registry) check(host string, stored *record, accepted Options, requestHost string) error {
	limits := stored.Inherit || len(stored.Teams) > 0
	switch {
	case stored.AliasOf != "" && (limits || stored.RootURL+stored.NotFoundURL+stored.ExpiredURL != ""):
		return refusal.BadInput("%s is an alias, and has the options of %s; set them there", host, stored.AliasOf)
	case host == Default && limits:
		return refusal.BadInput("the default domain takes only rootUrl, notFoundUrl and expiredUrl")
	case host != Default && !stored.servesDefaultLinks() && r.servesApp(host, requestHost):
		return refusal.InField("inherit", refusal.New(refusal.Conflict, "%s serves the default domain, whose links would stop working there. "+
			"With inherit they go on working, but the web app and the API are then served only on other hosts. "+
			"To choose where its unknown slugs lead, change the domain named default", host).WithCode(code.DomainIsDefault).About(host))
	}
	for _, field := range []struct {
		name, accepted string
		url            *string
	}{
		{"rootUrl", accepted.RootURL, &stored.RootURL},
		{"notFoundUrl", accepted.NotFoundURL, &stored.NotFoundURL},
		{"expiredUrl", accepted.ExpiredURL, &stored.ExpiredURL},
	} {
		if *field.url = strings.TrimSpace(*field.url); *field.url == "" || *field.url == field.accepted {
			continue
		}
		checked, err := r.checkURL(host, *field.url, requestHost)
		if err == nil && field.name == "rootUrl" && host == Default && r.rules.IsHome(checked, requestHost) {
			err = loop()
		}
		if err != nil {
			return refusal.InField(field.name, fmt.Errorf("%s: %w", field.name, err))
		}
		*field.url = checked
	}
	return nil
}

func (r *Registry) checkURL(host, given, requestHost string) (string, error) {
	checked, err := r.rules.Destination(given, requestHost)
	switch {
	case err != nil:
		return "", err
	case len(checked) > maxURLBytes:
		return "", refusal.BadInput("the URL has %d bytes, and the limit is %d", len(checked), maxURLBytes).
			WithCode(code.DestinationTooLong).Over(len(checked), maxURLBytes)
	case input.Host(checked) == host:
		return "", loop()
	}
	return checked, nil
}

func loop() error {
	return refusal.BadInput("the URL is on the domain itself, and would make a loop").WithCode(code.DestinationShortLink)
}

func (r *Registry) notes(ctx context.Context, host string, stored *record, requestHost string) (notes []string, err error) {
	if r.servesApp(host, requestHost) {
		notes = append(notes, fmt.Sprintf("%s now serves only links. Reach the web app and the API by another host or a node's address. "+
			"Invitations and single sign-on need such a host in --base-url.", host))
	}
	if stored.servesDefaultLinks() || stored.AliasOf != "" && r.Site([]byte(stored.AliasOf)).Inherit {
		return notes, nil
	}
	found, err := r.hasAny(ctx, link.Scope{})
	if found {
		notes = append(notes, fmt.Sprintf("The default domain's links are no longer served on %s. "+
			"If people use them there, turn on inherit for %s, and they go on working.", host, cmp.Or(stored.AliasOf, host)))
	}
	return notes, err
}

func (r *Registry) hasAny(ctx context.Context, scope link.Scope) (bool, error) {
	query := kv.Query{Prefix: scope.Prefix(""), Limit: 1}
	if scope.Domain != "" {
		query.Level = 2
	}
	for _, err := range r.cluster.ScanAll(ctx, query) {
		return err == nil, store.BeforeWrite(err)
	}
	return false, nil
}

// write takes a commit that too few members heard of for a success: they pull it within seconds of their return.
func (r *Registry) write(ctx context.Context, name string, change func(stored *record, exists bool) error) error {
	_, err := r.records.Update(ctx, name, change)
	return committed(err)
}

func committed(err error) error {
	if errors.Is(err, collection.ErrNotSpread) {
		return nil
	}
	return err
}

// Change changes a domain's options. change may be called more than once.
func (r *Registry) Change(ctx context.Context, given string, change func(*Options), requestHost string) (*Domain, error) {
	d, err := r.Get(ctx, given)
	if err != nil {
		return nil, err
	}
	err = r.write(ctx, d.Host, func(stored *record, exists bool) error {
		if !exists && d.Host != Default {
			return unknown(d.Host)
		}
		accepted := stored.Options
		change(&stored.Options)
		return r.check(d.Host, stored, accepted, requestHost)
	})
	if err != nil {
		return nil, err
	}
	return r.held(d.Host)
}

// Delete removes a domain that has no live link and no alias, and its files.
func (r *Registry) Delete(ctx context.Context, given string) error {
	if err := r.Confirm(ctx); err != nil { // so that every alias and file is known
		return err
	}
	d, err := r.Get(ctx, given)
	switch {
	case err != nil:
		return err
	case d.Host == Default:
		return refusal.BadInput("the default domain cannot be deleted")
	case len(d.Aliases) > 0:
		return inUse(d.Host, "the domain %s has the alias %s; delete that first", d.Host, d.Aliases[0])
	}
	if err := r.refuseIfLinked(ctx, d.Host); err != nil {
		return err
	}
	// The files go first, so that a delete that fails can be repeated, and no later domain of this name finds them.
	for _, file := range d.Files {
		if err := committed(r.records.Delete(ctx, d.Host+"/"+file.Path, nil)); err != nil {
			return err
		}
	}
	return committed(r.records.Delete(ctx, d.Host, nil))
}

func (r *Registry) refuseIfLinked(ctx context.Context, host string) error {
	found, err := r.hasAny(ctx, link.Scope{Domain: host})
	if found {
		return inUse(host, "the domain %s has links; delete them first", host)
	}
	return err
}

func inUse(host, format string, args ...any) error {
	return refusal.New(refusal.Conflict, format, args...).WithCode(code.DomainInUse).About(host)
}

// RefuseIfLimitedTo refuses to delete a team that a domain names. The next team of that name would
// inherit the domain, and taking the name out could open the domain to everyone.
func (r *Registry) RefuseIfLimitedTo(ctx context.Context, team string) error {
	if err := r.Confirm(ctx); err != nil {
		return err
	}
	for _, d := range r.index.Get().domains {
		if slices.Contains(d.Teams, team) {
			return refusal.New(refusal.Conflict, "the domain %s is limited to the team %q; take the team out of its teams first", d.Host, team).
				WithCode(code.DomainHasTeam).About(d.Host)
		}
	}
	return nil
}
