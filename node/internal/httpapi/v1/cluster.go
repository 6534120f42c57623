package v1

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/health"
)

// forcingLevel brought forced removals, and changes of the number of replicas.
const forcingLevel = 2

func (h adminRoutes) cluster(r *route.Request) error {
	return r.JSON(http.StatusOK, h.monitor.Inspect(r.Context()))
}

func (h adminRoutes) removeNode(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusAccepted)
	return h.refuseRemoval(r.Context(), h.store.Remove(r.Context(), r.Param("name")))
}

func (h adminRoutes) removeNodes(r *route.Request) error {
	var body client.Removal
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	if len(body.Names) == 0 {
		return refusal.InField("names", refusal.BadInput("names is empty; `slugring cluster status` lists the members"))
	}
	answer := client.Removing{Names: body.Names}
	err := h.store.Change(r.Context(), kv.Change{Remove: body.Names})
	if answer.Forced = body.Force && errors.Is(err, kv.ErrUnsafe); answer.Forced {
		if err := store.RequireLevel(h.store, forcingLevel, "a forced removal"); err != nil {
			return err
		}
		loss, err := h.store.ForceRemove(r.Context(), body.Names)
		if err != nil {
			return refuseChange(err)
		}
		if len(loss.Names) > 0 {
			answer.Loss = new(health.DescribeLoss(loss))
		}
	} else if err != nil {
		return h.refuseRemoval(r.Context(), err)
	}
	detail := ""
	if answer.Forced {
		detail = "by force"
	}
	r.Audited(strings.Join(body.Names, ", "), detail)
	return r.JSON(http.StatusAccepted, answer)
}

// refuseRemoval adds to an unsafe removal what force would cost.
func (h adminRoutes) refuseRemoval(ctx context.Context, err error) error {
	if !errors.Is(err, kv.ErrUnsafe) {
		return refuseChange(err)
	}
	loss, unknown := h.store.AssessLoss(ctx)
	switch {
	case unknown != nil || loss.AtRisk == 0 && len(loss.Names) < 2:
		return refuseChange(err)
	case h.store.Level() < forcingLevel:
		return refusal.New(refusal.Conflict, "%v. That needs level %d: at level %d, only `slugring restore` into a new cluster recovers from a lost majority",
			err, forcingLevel, h.store.Level())
	}
	return refusal.New(refusal.Conflict, "%v.\n%s\nTo accept that, make sure that these nodes are stopped, and run: slugring cluster remove %s --force",
		err, health.DescribeLoss(loss).Text, strings.Join(loss.Names, " "))
}

func (h adminRoutes) loss(r *route.Request) error {
	loss, err := h.store.AssessLoss(r.Context())
	if err != nil {
		return refuseChange(err)
	}
	return r.JSON(http.StatusOK, health.DescribeLoss(loss))
}

func (h adminRoutes) changeCluster(r *route.Request) error {
	var body client.ClusterChange
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	change := kv.Change{Zones: body.Zones}
	switch {
	case body.Replicas == nil && len(body.Zones) == 0:
		return refusal.BadInput("the change is empty; give zones or replicas")
	case body.Replicas == nil:
	case *body.Replicas < 1:
		return refusal.InField("replicas", refusal.BadInput("replicas is %d; use 3 to survive the loss of one node, or 5 for two", *body.Replicas))
	default:
		if err := store.RequireLevel(h.store, forcingLevel, "another number of replicas"); err != nil {
			return err
		}
		change.Replicas = *body.Replicas
	}
	detail, _ := json.Marshal(body) // it was just decoded
	r.Audited("", string(detail))
	r.HTTP.SetStatusCode(http.StatusAccepted)
	return refuseChange(h.store.Change(r.Context(), change))
}

func refuseChange(err error) error {
	switch {
	case errors.Is(err, kv.ErrNoSuchMember):
		return refusal.New(refusal.NotFound, "%v", err)
	case errors.Is(err, kv.ErrBadChange):
		return refusal.BadInput("%v", err)
	case errors.Is(err, kv.ErrUnsafe):
		return refusal.New(refusal.Conflict, "%v", err)
	}
	return err
}
