package v1

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/auth/account"
	"github.com/slugring/slugring/node/internal/clock"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
)

// yourlsTokenBytes is the length of YOURLS's longest signatures. Shlink's and Kutt's tokens are longer.
const yourlsTokenBytes = 32

type keyRoutes struct {
	admin    *auth.AdminToken
	keys     *auth.Keys
	accounts *account.Service
	clock    *clock.Clock
}

// AddKeys adds the routes of API keys, which AddAdmin describes. A team's manager has them for its keys.
func AddKeys(table *route.Table, admin *auth.AdminToken, keys *auth.Keys, accounts *account.Service, clock *clock.Clock) {
	h := keyRoutes{admin, keys, accounts, clock}
	table.Add("",
		route.Route{Method: http.MethodGet, Path: "/api/v1/keys", Access: route.Manager, Handle: h.list, Pool: route.Queries},
		route.Route{Method: http.MethodPost, Path: "/api/v1/keys", Access: route.Manager, Handle: h.create, Audit: "key.create"},
		route.Route{Method: http.MethodPost, Path: "/api/v1/keys/{name}/rotate", Access: route.Manager, Handle: h.rotate, Audit: "key.rotate"},
		route.Route{Method: http.MethodDelete, Path: "/api/v1/keys/{name}", Access: route.Manager, Handle: h.revoke, Audit: "key.revoke"},
	)
}

func (h keyRoutes) list(r *route.Request) error {
	keys, err := h.keys.List(r.Context(), r.Caller)
	if err != nil {
		return err
	}
	if team := auth.FoldTeam(r.Query("team")); team != "" {
		keys = slices.DeleteFunc(keys, func(key client.Key) bool { return cmp.Or(key.Team, client.NoTeam) != team })
		// A deleted team's revoked keys are still listed.
		if len(keys) == 0 && team != client.NoTeam && r.Caller.IsAdmin() {
			if _, err := h.accounts.TeamName(r.Context(), team); err != nil {
				return err
			}
		}
	}
	return r.JSON(http.StatusOK, client.Keys{Keys: keys})
}

func (h keyRoutes) create(r *route.Request) (err error) {
	var body client.NewKey
	if err := r.DecodeJSON(&body); err != nil {
		return err
	}
	var terms auth.KeyTerms
	if auth.FoldTeam(body.Team) != "" {
		if terms.Team, err = h.accounts.RequireTeam(r.Context(), r.Caller, auth.ManageTeam, body.Team); err != nil {
			return err
		}
	}
	if body.Role != "" {
		if terms.Role, err = auth.ParseRole(body.Role); err != nil {
			return err
		}
	}
	if terms.ExpiresAt, err = h.expiry(body.ExpiresAt); err != nil {
		return err
	}
	adopts, secret := body.Secret != "", strings.TrimSpace(body.Secret)
	if terms.TimedSignatures = adopts && len(secret) <= yourlsTokenBytes; body.TimedSignatures != nil {
		terms.TimedSignatures = *body.TimedSignatures
	}
	if r.Audited(body.Name, ""); adopts || terms != (auth.KeyTerms{}) {
		r.Audited(body.Name, compactJSON(auditedKey{terms, adopts}))
	}
	var key client.Key
	switch {
	case !adopts:
		key, err = h.keys.Create(r.Context(), r.Caller, body.Name, terms)
	case r.Caller.IsAdmin() && h.admin.Is(secret):
		err = refusal.InField("secret", refusal.New(refusal.Conflict, "this is the admin token, which no key can have"))
	default:
		key, err = h.keys.Adopt(r.Context(), r.Caller, body.Name, terms, secret)
	}
	if err != nil {
		return err
	}
	return r.JSON(http.StatusCreated, key)
}

// auditedKey is all that the audit list says of a new key.
type auditedKey struct {
	auth.KeyTerms
	Adopted bool `json:"adopted,omitempty"`
}

// expiry reads a time, or a duration from now. nil is never.
func (h keyRoutes) expiry(given client.TimeText) (*time.Time, error) {
	at, err := input.Expiry(string(given))
	if lifetime, notDuration := duration.Parse(string(given)); notDuration == nil {
		at, err = h.clock.Now().Add(lifetime).Truncate(time.Second), nil
	}
	switch {
	case err != nil || at.IsZero():
		return nil, err
	case !at.After(h.clock.Now()):
		return nil, refusal.InField("expiresAt", input.PastExpiry(at))
	}
	return &at, nil
}

func (h keyRoutes) rotate(r *route.Request) (err error) {
	var body client.KeyRenewal
	if len(r.Body()) > 0 {
		if err := r.DecodeJSON(&body); err != nil {
			return err
		}
	}
	expiry := client.Optional[*time.Time]{Set: body.ExpiresAt.Set}
	if expiry.Value, err = h.expiry(body.ExpiresAt.Value); err != nil {
		return err
	}
	key, err := h.keys.Rotate(r.Context(), r.Caller, r.Param("name"), expiry)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, key)
}

func (h keyRoutes) revoke(r *route.Request) error {
	r.HTTP.SetStatusCode(http.StatusNoContent)
	return h.keys.Revoke(r.Context(), r.Caller, r.Param("name"))
}
