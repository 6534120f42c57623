package domain

import (
	"context"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

// Every node keeps every file in memory.
const (
	maxFileBytes      = client.MaxDomainFileBytes
	maxFilesPerDomain = 16
	maxFiles          = 2048
	maxPathBytes      = 100
)

// File is a small file that a domain serves.
type File struct {
	Path, ContentType string
	Content           []byte
}

// contentTypes is fixed, since the standard library's depends on the host's files.
var contentTypes = map[string]string{
	".txt": plainText, ".json": "application/json", ".xml": "application/xml", ".html": "text/html; charset=utf-8",
	".ico": "image/x-icon", ".png": "image/png", ".svg": "image/svg+xml", ".webmanifest": "application/manifest+json",
}

const plainText = "text/plain; charset=utf-8"

func newFile(name string, content []byte) *File {
	contentType := contentTypes[path.Ext(name)]
	switch {
	case contentType != "":
	case path.Base(name) == appSiteAssociation, isJSONObject(content):
		contentType = "application/json"
	default:
		contentType = plainText
	}
	return &File{Path: name, ContentType: contentType, Content: content}
}

const appSiteAssociation = "apple-app-site-association"

func isJSONObject(content []byte) bool {
	return len(content) > 0 && content[0] == '{' && json.Valid(content)
}

var filePath = regexp.MustCompile(`^(\.well-known/(\w[\w.-]*/)*)?\w[\w.-]*$`)

func checkFile(name string, content []byte) error {
	invalid := func(why string) error {
		return refusal.BadInput("a domain cannot serve %s: %s", refusal.Quoted(name), why).WithCode(code.DomainFileInvalid)
	}
	named := strings.HasPrefix(name, ".well-known/") || name == appSiteAssociation || contentTypes[path.Ext(name)] != ""
	switch {
	case len(name) > maxPathBytes || !filePath.MatchString(name) || !named:
		return invalid("give a name such as robots.txt or favicon.ico, or a path below .well-known/, in letters, digits and . _ -")
	case strings.HasPrefix(name+"/", ".well-known/acme-challenge/"):
		return invalid("that path is kept for certificate authorities")
	case len(content) > maxFileBytes:
		return refusal.New(refusal.TooLarge, "the file has %d bytes, and the limit is %d", len(content), maxFileBytes).
			WithCode(code.DomainFileTooBig).Over(len(content), maxFileBytes)
	}
	return nil
}

// PutFile adds a file to a domain, or replaces it.
func (r *Registry) PutFile(ctx context.Context, host, name string, content []byte) (*File, error) {
	if err := store.RequireLevel(r.cluster, 2, "a domain's file"); err != nil {
		return nil, err
	}
	if err := checkFile(name, content); err != nil {
		return nil, err
	}
	d, err := r.Get(ctx, host)
	if err != nil {
		return nil, err
	}
	if err := r.checkPlace(ctx, d, name); err != nil {
		return nil, err
	}
	err = r.write(ctx, d.Host+"/"+name, func(stored *record, exists bool) error {
		if !exists && (len(d.Files) >= maxFilesPerDomain || r.index.Get().files >= maxFiles) {
			return refusal.New(refusal.Conflict, "a domain has at most %d files, and a cluster %d; delete one first", maxFilesPerDomain, maxFiles)
		}
		stored.Content = content
		return nil
	})
	return newFile(name, content), err
}

// checkPlace refuses a file that would never be served, or would hide a page or a link.
func (r *Registry) checkPlace(ctx context.Context, d *Domain, name string) error {
	switch {
	case d.AliasOf != "":
		return refusal.BadInput("%s is an alias, and serves the files of %s; put it there", d.Host, d.AliasOf)
	case d.Host == Default && (name == "openapi.json" || name == "index.html"):
		return refusal.BadInput("%s is one of this service's own paths", name).WithCode(code.DomainFileInvalid)
	}
	value, err := r.cluster.Read(ctx, link.Name{Domain: storedName(d.Host), Slug: name}.Key())
	if link.IsLive(value) {
		return refusal.New(refusal.Conflict, "a link has the slug %q, and the file would hide it", name).WithCode(code.SlugTaken).About(name)
	}
	return store.BeforeWrite(err)
}

// File returns one of a domain's files.
func (r *Registry) File(ctx context.Context, host, name string) (*File, error) {
	d, err := r.Get(ctx, host)
	if err != nil {
		return nil, err
	}
	stored, err := r.records.Newest(ctx, d.Host+"/"+name)
	switch {
	case err != nil:
		return nil, store.BeforeWrite(err)
	case stored == nil:
		return nil, refusal.New(refusal.NotFound, "the domain %s has no file %s", d.Host, refusal.Quoted(name))
	}
	return newFile(name, stored.Content), nil
}

// DeleteFile removes one of a domain's files.
func (r *Registry) DeleteFile(ctx context.Context, host, name string) error {
	d, err := r.Get(ctx, host)
	if err == nil {
		_, err = r.File(ctx, d.Host, name)
	}
	if err != nil {
		return err
	}
	return committed(r.records.Delete(ctx, d.Host+"/"+name, nil))
}
