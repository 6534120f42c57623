package adminapi

import (
	"errors"
	"net/http"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/api"
	"github.com/slugring/slugring/node/internal/problem"
	"github.com/slugring/slugring/node/internal/route"
)

func (h handlers) cluster(r *route.Request) error {
	status := h.store.Status(r.Context())
	cluster := api.Cluster{
		ID: status.Cluster, Roster: status.Roster, Stable: status.Stable, Replicas: status.Replicas,
		Partitions: status.Partitions, UnavailablePartitions: status.Unavailable, Waiting: status.Waiting,
		Nodes: make([]api.Node, len(status.Nodes)),
	}
	for i, node := range status.Nodes {
		cluster.Nodes[i] = api.Node{
			Name: node.Name, Zone: node.Zone, Address: node.Addr, State: node.State, Self: node.Self, Alive: node.Alive,
			Share: node.Share, Links: node.Count, FreeBytes: node.FreeBytes, DiskLow: node.DiskLow, RecordsReceived: node.Received,
		}
		if node.ToCopy > 0 {
			cluster.Nodes[i].Transfer = &api.Transfer{Copied: node.Copied, Total: node.ToCopy}
		}
	}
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
