package server

import (
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/stats/clicks"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/stats/webhook"
)

// visitRecorder describes each visitor to the click counter and the webhooks.
type visitRecorder struct {
	visitors   *visitor.Describer
	identifier *visitor.Identifier
	counter    *clicks.Counter
	webhooks   *webhook.Service
}

func (n *Node) newRecorder(visitors *visitor.Describer) *visitRecorder {
	return &visitRecorder{visitors, n.identifier, n.counter, n.webhooks}
}

func (r *visitRecorder) Record(request *fasthttp.RequestCtx, name link.Name, renamed string, id uint64, destination visitor.DestinationID) {
	visit := clicks.Visit{Link: id, Slug: name.Slug, At: request.Time()}
	if name.Domain != "" {
		var room [256]byte
		compact := name.AppendCompact(room[:0])
		visit.Slug = unsafe.String(&compact[0], len(compact))
	}
	var buffer [visitor.MaxTraitsBytes]byte
	if visit.Traits, visit.Bot = r.visitors.Describe(buffer[:0], request); !visit.Bot && r.counter.Combines() {
		if r.webhooks.WantsClicks() {
			shown := visit.Slug
			if renamed != "" {
				var room [256]byte
				compact := link.Name{Domain: name.Domain, Slug: renamed}.AppendCompact(room[:0])
				shown = unsafe.String(&compact[0], len(compact))
			}
			r.webhooks.Clicked(webhook.Click{
				At: visit.At, Name: shown, Traits: visit.Traits,
				Destination: request.Response.Header.Peek(fasthttp.HeaderLocation), Query: request.URI().QueryString(),
			})
		}
		visit.Traits, visit.Visitor = visitor.AppendDestination(visit.Traits, destination), r.identifier.Identify(request)
	}
	r.counter.Record(visit)
}

func (r *visitRecorder) RecordMiss(request *fasthttp.RequestCtx, domain string) {
	var buffer [visitor.MaxTraitsBytes]byte
	r.counter.RecordMiss(r.visitors.DescribeMiss(buffer[:0], request, domain))
}
