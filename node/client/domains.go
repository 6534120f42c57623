package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// DefaultDomain stands for the default domain wherever a host is asked for.
const DefaultDomain = "default"

// MaxDomainFileBytes is the largest file that a domain serves.
const MaxDomainFileBytes = 32 << 10

// Domain is a host that serves short links. A caller who is no admin reads only Host, DisplayHost and its own Teams.
type Domain struct {
	Host        string       `json:"host"`        // in ASCII
	DisplayHost string       `json:"displayHost"` // in Unicode
	AliasOf     string       `json:"aliasOf,omitempty"`
	Aliases     []string     `json:"aliases"`
	RootURL     string       `json:"rootUrl,omitempty"`
	NotFoundURL string       `json:"notFoundUrl,omitempty"`
	ExpiredURL  string       `json:"expiredUrl,omitempty"`
	Inherit     bool         `json:"inherit"`
	Teams       []string     `json:"teams"`
	Files       []DomainFile `json:"files"`
	CreatedAt   time.Time    `json:"createdAt,omitzero"`
	Certificate *Certificate `json:"certificate,omitempty"` // only with automatic HTTPS
	Notes       []string     `json:"notes,omitempty"`       // only when it is registered: what that has changed
}

// Certificate is the state of a host's automatic certificate. It is empty until the first attempt has ended.
type Certificate struct {
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Error     string    `json:"error,omitempty"` // of the last attempt
}

// DomainFile describes a small file that a domain serves.
type DomainFile struct {
	Path        string `json:"path"`
	Size        int    `json:"size"`
	ContentType string `json:"contentType"`
}

// Domains is the registered domains.
type Domains struct {
	Domains []Domain `json:"domains"`
}

// NewDomain is the body that registers a domain. Only Host is needed.
type NewDomain struct {
	Host        string   `json:"host"`
	AliasOf     string   `json:"aliasOf,omitempty"`
	RootURL     string   `json:"rootUrl,omitempty"`
	NotFoundURL string   `json:"notFoundUrl,omitempty"`
	ExpiredURL  string   `json:"expiredUrl,omitempty"`
	Inherit     bool     `json:"inherit,omitempty"`
	Teams       []string `json:"teams,omitempty"`
}

// DomainEdit is the body of an edit of a domain. A field that is left out stays as it is.
type DomainEdit struct {
	RootURL     Optional[string]   `json:"rootUrl,omitzero"`
	NotFoundURL Optional[string]   `json:"notFoundUrl,omitzero"`
	ExpiredURL  Optional[string]   `json:"expiredUrl,omitzero"`
	Inherit     Optional[bool]     `json:"inherit,omitzero"`
	Teams       Optional[[]string] `json:"teams,omitzero"`
}

// Rename is the body that gives a link a new slug.
type Rename struct {
	Slug string `json:"slug"`
}

const domainsPath = "/api/v1/domains"

func domainPath(host string) string { return domainsPath + "/" + url.PathEscape(host) }

// filePath escapes the path's slashes too, so that nothing on the way resolves a .. in it.
func filePath(host, path string) string {
	return domainPath(host) + "/files/" + url.PathEscape(strings.TrimPrefix(path, "/"))
}

// OnDomain returns a client whose calls that name a slug mean a link of that domain, and whose lists and exports keep to it.
// A create names its domain in its body.
func (c *Client) OnDomain(host string) *Client {
	scoped := *c
	scoped.domain = host
	return &scoped
}

// scope adds the client's domain to a path that takes one.
func (c *Client) scope(path string) string {
	if c.domain == "" || !strings.HasPrefix(path, "/api/v1/links") && !strings.HasPrefix(path, "/api/v1/export") {
		return path
	}
	if strings.Contains(path, "?") {
		return path + "&domain=" + url.QueryEscape(c.domain)
	}
	return path + "?domain=" + url.QueryEscape(c.domain)
}

// Rename gives a link a new slug, and keeps the old one as an alias.
func (c *Client) Rename(ctx context.Context, slug, newSlug string) (link Link, err error) {
	err = c.Call(ctx, http.MethodPost, LinkPath(slug)+"/rename", Rename{newSlug}, &link)
	return link, err
}

// AddDomain registers a domain.
func (c *Client) AddDomain(ctx context.Context, wanted NewDomain) (domain Domain, err error) {
	err = c.Call(ctx, http.MethodPost, domainsPath, wanted, &domain)
	return domain, err
}

// Domains lists the domains that the caller may put links on.
func (c *Client) Domains(ctx context.Context) (domains Domains, err error) {
	err = c.Call(ctx, http.MethodGet, domainsPath, nil, &domains)
	return domains, err
}

// Domain reads a domain, or DefaultDomain.
func (c *Client) Domain(ctx context.Context, host string) (domain Domain, err error) {
	err = c.Call(ctx, http.MethodGet, domainPath(host), nil, &domain)
	return domain, err
}

// EditDomain changes a domain, or DefaultDomain.
func (c *Client) EditDomain(ctx context.Context, host string, edit DomainEdit) (domain Domain, err error) {
	err = c.Call(ctx, http.MethodPatch, domainPath(host), edit, &domain)
	return domain, err
}

// DeleteDomain deletes a domain that has no links.
func (c *Client) DeleteDomain(ctx context.Context, host string) error {
	return c.Call(ctx, http.MethodDelete, domainPath(host), nil, nil)
}

// PutDomainFile has a domain serve a small file, such as robots.txt.
func (c *Client) PutDomainFile(ctx context.Context, host, path string, content []byte) (file DomainFile, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := c.stream(ctx, http.MethodPut, filePath(host, path), "application/octet-stream", bytes.NewReader(content))
	if err != nil {
		return file, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&file)
	return file, err
}

// DomainFile reads one of a domain's files.
func (c *Client) DomainFile(ctx context.Context, host, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := c.stream(ctx, http.MethodGet, filePath(host, path), "application/octet-stream", nil)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// DeleteDomainFile makes a domain stop serving a file.
func (c *Client) DeleteDomainFile(ctx context.Context, host, path string) error {
	return c.Call(ctx, http.MethodDelete, filePath(host, path), nil, nil)
}
