package rule

import (
	"encoding/binary"
	"math"
	"net/netip"
	"time"

	"github.com/slugring/slugring/node/client"
	"google.golang.org/protobuf/encoding/protowire"
)

// Plan is a link's options in the form that a visit reads where it lies, with no allocation. Its slices are
// parts of the bytes that it was loaded from. Those never leave the process, so their layout may change.
type Plan struct {
	Needs        Fact // what Choose reads of a visitor, besides the query and the time
	Limited      bool
	Allowance    uint64 // as Options.Allowance
	ReplaceQuery bool
	PasswordHash []byte
	Fallback     []byte

	startsAt int64 // in Unix microseconds
	// Each of these is a run of parts that start with their lengths.
	card  []byte // the title, the description and the image
	rules []byte // for each rule its conditions, as pairs of a fact and its values, and its destination
	split []byte // for each variant the sum of the weights so far, and its destination

	totalWeight uint64
}

// AppendPlan appends the bytes that Plan.Load reads.
func (o *Options) AppendPlan(plan []byte) []byte {
	var card, rules, split []byte
	var needs Fact
	var totalWeight uint64
	if o.Card != (client.Card{}) {
		card = appendTexts(nil, o.Card.Title, o.Card.Description, o.Card.ImageURL)
	}
	for _, rule := range o.Rules {
		conditions, facts := compile(rule.If)
		rules, needs = appendTexts(rules, string(conditions), rule.Destination), needs|facts
	}
	for _, variant := range o.Split {
		totalWeight, needs = totalWeight+uint64(variant.Weight), needs|Address
		split = appendTexts(protowire.AppendVarint(split, totalWeight), variant.Destination)
	}
	startsAt := int64(math.MinInt64)
	if !o.StartsAt.IsZero() {
		startsAt = o.StartsAt.UnixMicro()
	}
	plan = binary.LittleEndian.AppendUint64(plan, uint64(startsAt))
	for _, number := range []uint64{uint64(needs), protowire.EncodeBool(o.MaxVisits > 0), o.Allowance(), protowire.EncodeBool(o.ReplaceQuery), totalWeight} {
		plan = protowire.AppendVarint(plan, number)
	}
	return appendTexts(plan, o.PasswordHash, o.FallbackURL, string(card), string(rules), string(split))
}

// Load reads what AppendPlan wrote.
func (p *Plan) Load(plan []byte) {
	r := parts(plan[8:])
	p.startsAt = int64(binary.LittleEndian.Uint64(plan))
	p.Needs, p.Limited, p.Allowance, p.ReplaceQuery, p.totalWeight = Fact(r.number()), r.number() != 0, r.number(), r.number() != 0, r.number()
	p.PasswordHash, p.Fallback, p.card, p.rules, p.split = r.next(), r.next(), r.next(), r.next(), r.next()
}

func compile(c client.Conditions) (conditions []byte, facts Fact) {
	add := func(fact Fact, values []byte) {
		conditions, facts = protowire.AppendBytes(protowire.AppendVarint(conditions, uint64(fact)), values), facts|fact
	}
	for _, l := range listsOf(&c) {
		var values []byte
		for _, value := range *l.values {
			if l.fact == Address {
				network, _ := netip.ParsePrefix(value) // one that is not valid holds no address
				packed, _ := network.MarshalBinary()
				value = string(packed)
			}
			values = appendTexts(values, value)
		}
		if values != nil {
			add(l.fact, values)
		}
	}
	for name, value := range c.Query {
		add(query, appendTexts(nil, name, value))
	}
	if c.After != "" {
		add(after, binary.LittleEndian.AppendUint64(nil, uint64(microsOf(c.After))))
	}
	if c.Before != "" {
		add(before, binary.LittleEndian.AppendUint64(nil, uint64(microsOf(c.Before))))
	}
	return conditions, facts
}

// Started reports whether the link's start has come.
func (p *Plan) Started(now time.Time) bool { return now.UnixMicro() >= p.startsAt }

// Locked reports whether the link has a password.
func (p *Plan) Locked() bool { return len(p.PasswordHash) > 0 }

// Concealed is as Options.Concealed.
func (p *Plan) Concealed() bool { return p.Limited || p.Locked() }

// Chooses reports whether the link has rules or a split.
func (p *Plan) Chooses() bool { return len(p.rules) > 0 || len(p.split) > 0 }

// HasCard reports whether the link has a card.
func (p *Plan) HasCard() bool { return len(p.card) > 0 }

// Card returns a copy of the link's card.
func (p *Plan) Card() client.Card {
	if !p.HasCard() {
		return client.Card{}
	}
	r := parts(p.card)
	return client.Card{Title: string(r.next()), Description: string(r.next()), ImageURL: string(r.next())}
}

func appendTexts(data []byte, texts ...string) []byte {
	for _, text := range texts {
		data = protowire.AppendString(data, text)
	}
	return data
}

// parts reads numbers and sized parts off the front of bytes that this package wrote.
type parts []byte

func (p *parts) number() uint64 {
	number, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return number
}

func (p *parts) next() []byte {
	length := p.number()
	part := (*p)[:length]
	*p = (*p)[length:]
	return part
}
