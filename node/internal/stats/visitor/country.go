package visitor

import (
	"hash/maphash"
	"log/slog"
	"net/netip"

	"github.com/oschwald/maxminddb-golang/v2"
	"github.com/valyala/fasthttp"
)

// country is the two letters of an ISO 3166 code, or 0.
type country uint16

func (c country) letters() [2]byte { return [2]byte{byte(c >> 8), byte(c)} }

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
	return d.countryAt(d.Address(request))
}

func (d *Describer) countryAt(address netip.Addr) country {
	if d.database == nil || !address.IsValid() {
		return 0
	}
	record := d.database.Lookup(address)
	if !record.Found() {
		return 0
	}
	return country(d.countries.get(maphash.Comparable(d.seed, record.Offset()), func() uint16 { return uint16(countryOf(record)) }))
}

func countryOf(record maxminddb.Result) country {
	// MaxMind and DB-IP have the first layout, IPinfo Lite the second, and IPinfo's older databases the third.
	for _, path := range [][]any{{"country", "iso_code"}, {"country_code"}, {"country"}} {
		var code string
		if record.DecodePath(&code, path...) == nil && code != "" {
			return parseCountry([]byte(code))
		}
	}
	return 0
}

// networksToTry bounds the search for a first country, which a database of countries ends at once.
const networksToTry = 100_000

// CheckCountries warns of a database that gives no countries, such as one of network operators.
func (d *Describer) CheckCountries(log *slog.Logger) {
	if d.database == nil {
		return
	}
	tried := 0
	for record := range d.database.Networks() {
		if countryOf(record) != 0 {
			return
		}
		if tried++; tried == networksToTry {
			break
		}
	}
	log.Warn("--country-db gives no countries: its records have no two-letter code in country.iso_code, country_code or country. "+
		"Use a country or city database, such as GeoLite2-Country.mmdb",
		"file", d.config.CountryDatabase, "type", d.database.Metadata.DatabaseType)
}
