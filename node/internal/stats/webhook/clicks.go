package webhook

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store/field"
)

const (
	// maxBufferedBatches is reached only if the disk stalls. They take some 30 MiB.
	maxBufferedBatches = 1024
	maxQueryBytes      = 1024
	batchIDBytes       = 12
)

// Click is a person's visit that was redirected.
type Click struct {
	At                 time.Time
	Name               string // from link.Name.AppendCompact
	Traits             []byte // from visitor.Describer
	Destination, Query []byte
}

// clickBuffer holds clicks until they are saved. A batch's payload is a random ID, and then each click's fields.
type clickBuffer struct {
	mu      sync.Mutex // guards the fields below, and is held only for a copy
	batches []batch
	dropped uint64
}

// WantsClicks reports whether any webhook takes clicks. It takes no lock and allocates nothing.
func (s *Service) WantsClicks() bool { return len(s.subscribers.Get().clicks) > 0 }

// Clicked queues a click's event. It waits for no disk or network, and keeps nothing that click points to.
func (s *Service) Clicked(click Click) {
	b := &s.clicks
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.batches) - 1; last < 0 || b.batches[last].events == maxClicksAtOnce || len(b.batches[last].payload) > maxClickBytes {
		if len(b.batches) == maxBufferedBatches {
			b.dropped++
			return
		}
		id := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(make([]byte, 0, 16<<10), rand.Uint64()), rand.Uint32())
		b.batches = append(b.batches, batch{kind: packedClicks, payload: id})
	}
	last := &b.batches[len(b.batches)-1]
	payload := field.AppendSized(binary.AppendUvarint(last.payload, uint64(click.At.UnixMilli())), click.Name)
	payload = field.AppendSized(field.AppendSized(payload, click.Traits), click.Destination)
	last.payload, last.events = field.AppendSized(payload, click.Query[:min(len(click.Query), maxQueryBytes)]), last.events+1
}

func (b *clickBuffer) take() (batches []batch, dropped uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	batches, dropped = b.batches, b.dropped
	b.batches, b.dropped = nil, 0
	return batches, dropped
}

func (s *Service) saveClicks() {
	batches, dropped := s.clicks.take()
	if len(batches) == 0 {
		return
	}
	now := s.config.Now()
	for i := range batches {
		batches[i].queued = now
	}
	// What is left of a full disk is for the store, which must go on redirecting.
	if s.config.Store.Metrics().DiskLow {
		for _, b := range batches {
			dropped += b.events
		}
		batches = nil
	}
	byQueue := map[queueName][]batch{}
	for _, webhook := range s.subscribers.Get().clicks {
		name := queueName{webhook, clickLane}
		byQueue[name] = batches
		s.outbox.queue(name).update(func(status *client.WebhookStatus) { status.Dropped += dropped })
	}
	if err := s.outbox.write(byQueue); err != nil {
		s.config.Log.Error("cannot store click events for the webhooks", "error", err)
	}
}

var traitFields = [visitor.Dimensions]string{
	visitor.Referrer: "referrer", visitor.Source: "source", visitor.Medium: "medium", visitor.Campaign: "campaign", visitor.Country: "country",
}

// appendClicks appends a payload's events, each with a client.ClickEvent. It writes the
// JSON itself, since encoding/json would cost about a third of what the redirect did.
func appendClicks(body, payload []byte) ([]byte, error) {
	if len(payload) < batchIDBytes {
		return body, errUnreadable
	}
	opening := append(hex.AppendEncode([]byte(`{"id":"evt_`), payload[:batchIDBytes]), '_')
	in := field.Reader{Rest: payload[batchIDBytes:]}
	for i := int64(0); in.More(); i++ {
		at, name, traits, destination, query := time.UnixMilli(int64(in.Uvarint())), in.Sized(), in.Sized(), in.Sized(), in.Sized()
		if i > 0 {
			body = append(body, ',')
		}
		body = append(strconv.AppendInt(append(body, opening...), i, 10), `","type":"`+client.LinkClicked+`","time":"`...)
		domain, slug, onDomain := bytes.Cut(name, []byte(":"))
		if !onDomain {
			domain, slug = nil, name
		}
		body = appendString(append(at.UTC().AppendFormat(body, time.RFC3339Nano), `","data":{"slug":`...), slug)
		body = appendField(appendField(appendField(body, "domain", domain), "destination", destination), "query", query)
		body = append(appendTraits(body, traits), "}}"...)
	}
	if in.Damaged {
		return body, errUnreadable
	}
	return body, nil
}

func appendTraits(body, traits []byte) []byte {
	for trait := range visitor.Traits(traits) {
		if trait.Dimension() == visitor.Agent {
			browser, system, device := visitor.AgentNames(trait.Value())
			body = appendField(appendField(appendField(body, "browser", []byte(browser)), "system", []byte(system)), "device", []byte(device))
		} else if name := traitFields[trait.Dimension()]; name != "" {
			body = appendField(body, name, trait.Value())
		}
	}
	return body
}

// appendField leaves out an empty value.
func appendField(body []byte, name string, value []byte) []byte {
	if len(value) == 0 {
		return body
	}
	return appendString(append(append(append(body, `,"`...), name...), `":`...), value)
}

// appendString appends any bytes as a JSON string. What is not UTF-8 becomes U+FFFD.
func appendString(body, text []byte) []byte {
	body = append(body, '"')
	for len(text) > 0 {
		plain := 0
		for plain < len(text) && ' ' <= text[plain] && text[plain] < utf8.RuneSelf && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if body, text = append(body, text[:plain]...), text[plain:]; len(text) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text)
		if r < utf8.RuneSelf {
			body = hex.AppendEncode(append(body, `\u00`...), text[:1])
		} else {
			body = utf8.AppendRune(body, r)
		}
		text = text[size:]
	}
	return append(body, '"')
}
