package v1

import (
	"errors"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
)

func (h adminRoutes) cluster(r *route.Request) error {
	return r.JSON(http.StatusOK, h.monitor.Inspect(r.Context()))
}

func (h adminRoutes) removeNode(r *route.Request) error {
	switch err := h.store.Remove(r.Context(), r.Param("name")); {
	case errors.Is(err, kv.ErrNoSuchMember):
		return refusal.New(refusal.NotFound, "%v", err)
	case errors.Is(err, kv.ErrUnsafe):
		return refusal.New(refusal.Conflict, "%v", err)
	default:
		r.HTTP.SetStatusCode(http.StatusAccepted)
		return err
	}
}
