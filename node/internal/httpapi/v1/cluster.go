package adminapi

import (
	"errors"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/problem"
)

func (h handlers) cluster(r *route.Request) error {
	return r.JSON(http.StatusOK, h.monitor.Inspect(r.Context()))
}

func (h handlers) removeNode(r *route.Request) error {
	switch err := h.store.Remove(r.Context(), r.Param("name")); {
	case errors.Is(err, kv.ErrNoSuchMember):
		return problem.New(http.StatusNotFound, "%v", err)
	case errors.Is(err, kv.ErrUnsafe):
		return problem.New(http.StatusConflict, "%v", err)
	default:
		r.HTTP.SetStatusCode(http.StatusAccepted)
		return err
	}
}
