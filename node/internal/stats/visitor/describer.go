package visitor

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"unicode"
	"unicode/utf8"

	"github.com/oschwald/maxminddb-golang/v2"
	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/auth"
)

// Config says where countries come from. With the zero value there are none.
type Config struct {
	Proxies         auth.Proxies
	CountryHeader   string // believed only from Proxies, and preferred to the database
	CountryDatabase string // path of a MaxMind DB file
}

// Describer reads requests. It is safe for concurrent use.
type Describer struct {
	config                  Config
	database                *maxminddb.Reader
	seed                    maphash.Seed
	agents, bots, countries memo
}

// NewDescriber reads the country database, if there is one.
func NewDescriber(config Config) (*Describer, error) {
	d := &Describer{config: config, seed: maphash.MakeSeed()}
	if config.CountryHeader != "" && len(config.Proxies) == 0 {
		return nil, errors.New("--country-header needs --trusted-proxies, since any visitor could send that header")
	}
	if config.CountryDatabase != "" {
		// Read, not mapped: copying a new file over a mapped one would crash the node.
		file, err := os.ReadFile(config.CountryDatabase)
		if err == nil {
			d.database, err = maxminddb.OpenBytes(file)
		}
		if err != nil {
			return nil, fmt.Errorf("--country-db needs an unpacked .mmdb file, such as GeoLite2-Country.mmdb: %w", err)
		}
	}
	return d, nil
}

// Describe appends the traits that a request has. A bot has none. Only an agent
// or a country that it has not met lately makes it allocate.
func (d *Describer) Describe(traits []byte, request *fasthttp.RequestCtx) (_ []byte, bot bool) {
	header := &request.Request.Header
	packed := d.agentOf(header.UserAgent())
	if packed == botAgent {
		return traits, true
	}
	traits = AppendTrait(traits, Agent, []byte{byte(packed >> 8), byte(packed)})
	if code := d.country(request); code != 0 {
		traits = AppendTrait(traits, Country, []byte{byte(code >> 8), byte(code)})
	}
	if referrer := header.Referer(); len(referrer) > 0 {
		traits = appendText(traits, Referrer, referrerHost(referrer))
	}
	if bytes.IndexByte(header.RequestURI(), '?') >= 0 {
		traits = appendTags(traits, request.QueryArgs())
	}
	return traits, false
}

func (d *Describer) agentOf(header []byte) agent {
	header = header[:min(len(header), maxAgentBytes)]
	return agent(d.agents.get(maphash.Bytes(d.seed, header), func() uint16 { return uint16(parseAgent(string(header))) }))
}

// referrerHost drops all but the host, since the rest can be private.
func referrerHost(referrer []byte) []byte {
	_, host, _ := bytes.Cut(referrer, []byte("://"))
	if end := bytes.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = host[bytes.LastIndexByte(host, '@')+1:]
	if port := bytes.LastIndexByte(host, ':'); port > bytes.LastIndexByte(host, ']') {
		host = host[:port]
	}
	host = bytes.TrimSuffix(host, []byte("."))
	if len(host) > 4 && bytes.EqualFold(host[:4], []byte("www.")) {
		host = host[4:]
	}
	for len(host) > maxValueBytes {
		_, host, _ = bytes.Cut(host, []byte("."))
	}
	return host
}

// tags are the query parameters that are counted. Of a dimension's names, the first that has a value counts.
var tags = []struct {
	dimension Dimension
	names     []string
}{{Source, []string{"utm_source", "src"}}, {Campaign, []string{"utm_campaign"}}, {Medium, []string{"utm_medium"}}}

func appendTags(traits []byte, query *fasthttp.Args) []byte {
	for _, tag := range tags {
		for _, name := range tag.names {
			if value := bytes.TrimSpace(query.Peek(name)); len(value) > 0 {
				traits = appendText(traits, tag.dimension, value)
				break
			}
		}
	}
	return traits
}

// appendText appends as much of text as fits, in lower case. What cannot be
// printed is counted with the other values that are not kept.
func appendText(traits []byte, dimension Dimension, text []byte) []byte {
	value := make([]byte, 0, maxValueBytes)
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			return AppendTrait(traits, dimension, nil)
		}
		if r = unicode.ToLower(r); len(value)+utf8.RuneLen(r) > maxValueBytes {
			break
		}
		value, text = utf8.AppendRune(value, r), text[size:]
	}
	return AppendTrait(traits, dimension, value)
}

// StoredValue returns what Describe keeps of a referrer or a tag. A referrer may be a bare host.
func StoredValue(dimension Dimension, typed string) []byte {
	text := []byte(typed)
	if dimension == Referrer {
		if !bytes.Contains(text, []byte("://")) {
			text = []byte("://" + typed)
		}
		text = referrerHost(text)
	}
	return Trait(appendText(nil, dimension, text)).Value()
}
