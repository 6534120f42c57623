package client

import (
	"context"
	"net/http"
)

// Settings are the same on all nodes. A duration is written 90s, 5m, 12h or 30d, and the Keep settings may be "forever".
type Settings struct {
	KeepExpired     string `json:"keepExpired,omitempty"`
	KeepDeleted     string `json:"keepDeleted,omitempty"`
	KeepAudit       string `json:"keepAudit,omitempty"`
	SessionLifetime string `json:"sessionLifetime,omitempty"`
	// These are pointers since they may be set to "". SSODomains has commas between its domains.
	SSODomains    *string `json:"ssoDomains,omitempty"`
	SSOAdminGroup *string `json:"ssoAdminGroup,omitempty"`
}

// Settings reads the cluster's settings.
func (c *Client) Settings(ctx context.Context) (settings Settings, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/settings", nil, &settings)
	return settings, err
}

// ChangeSettings changes those that are not empty, and returns them all.
func (c *Client) ChangeSettings(ctx context.Context, changes Settings) (settings Settings, err error) {
	err = c.Call(ctx, http.MethodPatch, "/api/v1/settings", changes, &settings)
	return settings, err
}
