package visitor

import (
	"hash/maphash"

	"github.com/valyala/fasthttp"
)

// country is the two letters of an ISO 3166 code, or 0.
type country uint16

func parseCountry(code []byte) country {
	if len(code) != 2 {
		return 0
	}
	const lowerCaseBit = 'a' - 'A'
	first, second := code[0]&^lowerCaseBit, code[1]&^lowerCaseBit
	unknown := first == second && (first == 'X' || first == 'Z') // as CDNs spell it
	if unknown || min(first, second) < 'A' || max(first, second) > 'Z' {
		return 0
	}
	return country(first)<<8 | country(second)
}

func (d *Describer) country(request *fasthttp.RequestCtx) country {
	if d.config.CountryHeader != "" && d.config.Proxies.Trusts(request) {
		if found := parseCountry(request.Request.Header.Peek(d.config.CountryHeader)); found != 0 {
			return found
		}
	}
	if d.database == nil {
		return 0
	}
	client, _ := d.config.Proxies.Client(request)
	record := d.database.Lookup(client)
	if !record.Found() {
		return 0
	}
	return country(d.countries.get(maphash.Comparable(d.seed, record.Offset()), func() uint16 {
		// MaxMind and DB-IP have the first layout; IPinfo and others the second.
		for _, path := range [][]any{{"country", "iso_code"}, {"country_code"}} {
			var code string
			if record.DecodePath(&code, path...) == nil && code != "" {
				return uint16(parseCountry([]byte(code)))
			}
		}
		return 0
	}))
}
