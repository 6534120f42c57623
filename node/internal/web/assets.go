package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/valyala/fasthttp"
)

//go:embed static
var staticFiles embed.FS

// assets are served under a hash of them all, so browsers keep them until an upgrade changes one.
type assets struct {
	version string
	files   map[string]asset  // by path below static/, and the catalogues as text/LANGUAGE.json
	scripts map[string]script // by page
}

type asset struct {
	contentType    string
	plain, gzipped []byte
	stems, imports [][]string // of a module: the matches of stemPattern and importPattern
}

// sharedAssets never change, so the nodes of one process, as in a test, prepare them once.
var sharedAssets = sync.OnceValues(loadAssets)

func loadAssets() (*assets, error) {
	names, err := fs.Glob(staticFiles, "static/*/*")
	if err != nil {
		return nil, err
	}
	catalogues, err := fs.Glob(textFiles, "text/*.json")
	if err != nil {
		return nil, err
	}
	files, hash := map[string]asset{}, sha256.New()
	for _, name := range append(names, catalogues...) {
		source := staticFiles
		if slices.Contains(catalogues, name) {
			source = textFiles
		}
		data, err := source.ReadFile(name)
		if err != nil {
			return nil, err
		}
		hash.Write([]byte(name))
		hash.Write(data)
		if kind := path.Ext(name); kind == ".js" || kind == ".css" {
			data = withoutComments(data)
		}
		files[strings.TrimPrefix(name, "static/")] = asset{
			contentType: mime.TypeByExtension(path.Ext(name)), plain: data, gzipped: fasthttp.AppendGzipBytes(nil, data),
			stems: stemPattern.FindAllStringSubmatch(string(data), -1), imports: importPattern.FindAllStringSubmatch(string(data), -1),
		}
	}
	a := &assets{version: hex.EncodeToString(hash.Sum(nil)[:6]), files: files, scripts: map[string]script{}}
	for _, p := range appPages {
		if a.scripts[p.Name], err = a.readScript(p.Name + "-page.js"); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// margin is a line's indentation, and a comment that starts the line.
var margin = regexp.MustCompile(`(?m)^[ \t]*(?://.*|/\*(?s:.*?)\*/)?`)

// withoutComments makes a script or a style sheet a quarter smaller. Each line keeps its number, for the browser's error
// messages. So a string that spans lines must not depend on its indentation.
func withoutComments(source []byte) []byte {
	return margin.ReplaceAllFunc(source, func(match []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))
	})
}

func (a *assets) url(name string) string { return "/assets/" + a.version + "/" + name }

func (a *assets) serve(r *route.Request) error {
	// During a rolling upgrade a page may come from a node of another version. It
	// gets this node's file, which no cache may keep under that version's name.
	cacheControl := "no-store"
	if r.Param("version") == a.version {
		cacheControl = "public, max-age=31536000, immutable"
	}
	return a.send(r, r.Param("kind")+"/"+r.Param("name"), cacheControl)
}

func (a *assets) serveIcon(r *route.Request) error {
	return a.send(r, "img/icon.svg", "public, max-age=86400")
}

func (a *assets) send(r *route.Request, name, cacheControl string) error {
	file, ok := a.files[name]
	if !ok {
		return refusal.New(refusal.NotFound, "there is no such asset")
	}
	header, body := &r.HTTP.Response.Header, file.plain
	if r.HTTP.Request.Header.HasAcceptEncoding("gzip") {
		body = file.gzipped
		header.SetContentEncoding("gzip")
	}
	header.SetContentType(file.contentType)
	header.Set(fasthttp.HeaderCacheControl, cacheControl)
	header.Set(fasthttp.HeaderVary, fasthttp.HeaderAcceptEncoding)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	r.HTTP.Response.SetBodyRaw(body)
	return nil
}
