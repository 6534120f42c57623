package adminapi

import (
	"errors"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/health"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/route"
)

func (h handlers) cluster(r *route.Request) error {
	cluster := health.Describe(h.store.Status(r.Context()))
	cluster.Health = new(health.Judge(cluster))
	return r.JSON(http.StatusOK, cluster)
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
