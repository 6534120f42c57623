package client

import (
	"context"
	"io"
	"net/http"
	"time"
)

// ClusterChange is a change of the roster. Its parts are made together, so data moves once.
type ClusterChange struct {
	Zones    map[string]string `json:"zones,omitempty"` // by a member's name; empty is no zone
	Replicas *int              `json:"replicas,omitempty"`
}

// Removal is the body that removes members.
type Removal struct {
	Names []string `json:"names"`
	// Force writes off members that are down even where a majority is gone, and so may lose writes.
	Force bool `json:"force,omitempty"`
}

// Removing is the answer to a Removal.
type Removing struct {
	Names []string `json:"names"`
	// Forced is false if the removal needed no force.
	Forced bool `json:"forced"`
	// Loss is nil unless this call made a forced removal.
	Loss *Loss `json:"loss,omitempty"`
}

// Loss is what a forced removal may cost. The partitions that are not at risk lose nothing.
type Loss struct {
	Names      []string `json:"names"` // of the nodes that it writes off
	Partitions int      `json:"partitions"`
	// AtRisk partitions lose their majority. Lost ones, which are among them, keep no copy.
	AtRisk int `json:"atRisk"`
	Lost   int `json:"lost"`
	// Links is how many are in the copies that are left of the partitions at risk.
	Links uint64 `json:"links"`
	// Since is when those copies last matched a majority, if that is known. Later writes may be lost.
	Since time.Time `json:"since,omitzero"`
	// Text says all this to an operator.
	Text string `json:"text"`
}

// ChangeCluster begins to move members to other zones, or to change the number of replicas.
func (c *Client) ChangeCluster(ctx context.Context, change ClusterChange) error {
	return c.Call(ctx, http.MethodPatch, "/api/v1/cluster", change, nil)
}

// RemoveNodes begins to take nodes out of the roster, in one change.
func (c *Client) RemoveNodes(ctx context.Context, removal Removal) (removing Removing, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/cluster/removals", removal, &removing)
	return removing, err
}

// Loss reads what a forced removal of all the members that are down would cost.
func (c *Client) Loss(ctx context.Context) (loss Loss, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/cluster/loss", nil, &loss)
	return loss, err
}

// PartialBackup is Backup that goes on while some partitions lack a majority. The backup is then marked as partial.
func (c *Client) PartialBackup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, http.MethodGet, "/api/v1/backup?partial=true", "", nil)
}
