package rule

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Visitor is what rules may know of a visit. What is not known is left empty, and fits no condition.
type Visitor struct {
	System, Device, Browser string // as ParseSystem and the others return them
	Language                []byte // as FirstLanguage returns it
	Country                 [2]byte
	Address                 netip.Addr
	UserAgent               []byte
	Query                   Query
	Time                    time.Time
}

// Query is a visit's decoded parameters.
type Query interface {
	HasBytes(name []byte) bool
	PeekBytes(name []byte) []byte
}

// Choice is where a visitor is sent. With no rule and no variant it is the link's own destination, and Destination is nil.
type Choice struct {
	Destination   []byte
	Rule, Variant int // the index of the one that chose, or -1
}

// Choose returns the first rule that the visitor meets, or else the visitor's variant. id is the link's.
func (p *Plan) Choose(id uint64, v *Visitor) Choice {
	for i, rules := 0, parts(p.rules); len(rules) > 0; i++ {
		if conditions, destination := rules.next(), rules.next(); v.meets(conditions) {
			return Choice{destination, i, -1}
		}
	}
	if p.totalWeight == 0 {
		return Choice{nil, -1, -1}
	}
	// Scaling, where a remainder would scatter them, lets most visitors keep their variant when a weight changes.
	point, _ := bits.Mul64(v.hash(id), p.totalWeight)
	for i, split := 0, parts(p.split); ; i++ {
		if end, destination := split.number(), split.next(); point < end {
			return Choice{destination, -1, i}
		}
	}
}

// hash is the same on every node, and must stay so in every release. With the link's ID in it, two splits are independent.
func (v *Visitor) hash(id uint64) uint64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(id)
	address := v.Address.As16()
	_, _ = digest.Write(address[:])
	_, _ = digest.Write(v.UserAgent)
	return digest.Sum64()
}

func (v *Visitor) meets(conditions parts) bool {
	for len(conditions) > 0 {
		if fact, values := Fact(conditions.number()), conditions.next(); !v.holds(fact, values) {
			return false
		}
	}
	return true
}

func (v *Visitor) holds(fact Fact, values parts) bool {
	switch fact {
	case after:
		return v.Time.UnixMicro() >= int64(binary.LittleEndian.Uint64(values))
	case before:
		return v.Time.UnixMicro() < int64(binary.LittleEndian.Uint64(values))
	case query:
		name, value := values.next(), values.next()
		return v.Query.HasBytes(name) && (string(value) == anyValue || bytes.Equal(v.Query.PeekBytes(name), value))
	}
	for len(values) > 0 {
		if v.fits(fact, values.next()) {
			return true
		}
	}
	return false
}

func (v *Visitor) fits(fact Fact, value []byte) bool {
	switch fact {
	case System:
		return string(value) == v.System
	case Device:
		return string(value) == v.Device
	case Browser:
		return string(value) == v.Browser
	case Country:
		return bytes.Equal(value, v.Country[:])
	case Language:
		size := len(value)
		return len(v.Language) >= size && bytes.EqualFold(v.Language[:size], value) && (len(v.Language) == size || v.Language[size] == '-' || v.Language[size] == '_')
	default:
		var network netip.Prefix
		return network.UnmarshalBinary(value) == nil && network.Contains(v.Address)
	}
}

// FirstLanguage returns the language that an Accept-Language header prefers: the first of those with the highest weight.
// It is a part of the header. x/text's parser would allocate on every visit.
func FirstLanguage(header []byte) (first []byte) {
	const maxHeaderBytes = 512 // all that is read
	best := 0.0
	for entry := range bytes.SplitSeq(header[:min(len(header), maxHeaderBytes)], []byte(",")) {
		tag, parameter, weighted := bytes.Cut(entry, []byte(";"))
		weight := 1.0
		if weighted {
			_, number, _ := bytes.Cut(parameter, []byte("="))
			weight, _ = strconv.ParseFloat(string(bytes.TrimSpace(number)), 64) // one that cannot be read is 0
		}
		if tag = bytes.TrimSpace(tag); weight > best && len(tag) > 0 && tag[0] != '*' {
			if first, best = tag, weight; best >= 1 {
				break
			}
		}
	}
	return first
}
