package client

import (
	"context"
	"net/http"
	"net/url"
)

func userPath(email string) string { return "/api/v1/users/" + url.PathEscape(email) }

func teamPath(name string) string { return "/api/v1/teams/" + url.PathEscape(name) }

// Me says who the client's token is, and its teams.
func (c *Client) Me(ctx context.Context) (me Me, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/me", nil, &me)
	return me, err
}

// InviteUser makes a user, and returns them with the InviteURL to hand over.
func (c *Client) InviteUser(ctx context.Context, invited NewUser) (user User, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/users", invited, &user)
	return user, err
}

// ResetUser voids a user's password and sessions, and returns them with a new InviteURL.
func (c *Client) ResetUser(ctx context.Context, email string) (user User, err error) {
	err = c.Call(ctx, http.MethodPost, userPath(email)+"/invitation", nil, &user)
	return user, err
}

// Users reads a page of the users whose address contains text. Both arguments may be empty.
func (c *Client) Users(ctx context.Context, text, cursor string) (page UserPage, err error) {
	values := url.Values{"q": {text}, "cursor": {cursor}, "limit": {"1000"}}
	err = c.Call(ctx, http.MethodGet, "/api/v1/users?"+values.Encode(), nil, &page)
	return page, err
}

// User reads a user.
func (c *Client) User(ctx context.Context, email string) (user User, err error) {
	err = c.Call(ctx, http.MethodGet, userPath(email), nil, &user)
	return user, err
}

// EditUser changes a user.
func (c *Client) EditUser(ctx context.Context, email string, edit UserEdit) (user User, err error) {
	err = c.Call(ctx, http.MethodPatch, userPath(email), edit, &user)
	return user, err
}

// DeleteUser removes a user. Their links stay.
func (c *Client) DeleteUser(ctx context.Context, email string) error {
	return c.Call(ctx, http.MethodDelete, userPath(email), nil, nil)
}

// SignOutUser ends all of a user's sessions.
func (c *Client) SignOutUser(ctx context.Context, email string) error {
	return c.Call(ctx, http.MethodDelete, userPath(email)+"/sessions", nil, nil)
}

// CreateTeam makes a team.
func (c *Client) CreateTeam(ctx context.Context, name string) (team Team, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/teams", NewTeam{Name: name}, &team)
	return team, err
}

// Teams lists the caller's teams, or all for an admin.
func (c *Client) Teams(ctx context.Context) (teams Teams, err error) {
	err = c.Call(ctx, http.MethodGet, "/api/v1/teams", nil, &teams)
	return teams, err
}

// Team reads a team with its members.
func (c *Client) Team(ctx context.Context, name string) (team Team, err error) {
	err = c.Call(ctx, http.MethodGet, teamPath(name), nil, &team)
	return team, err
}

// EditTeam changes a team.
func (c *Client) EditTeam(ctx context.Context, name string, edit TeamEdit) (team Team, err error) {
	err = c.Call(ctx, http.MethodPatch, teamPath(name), edit, &team)
	return team, err
}

// DeleteTeam removes a team that has no links, and revokes its keys.
func (c *Client) DeleteTeam(ctx context.Context, name string) error {
	return c.Call(ctx, http.MethodDelete, teamPath(name), nil, nil)
}

// SetMember gives a user a role in a team.
func (c *Client) SetMember(ctx context.Context, team, email string, role Role) (member Member, err error) {
	err = c.Call(ctx, http.MethodPut, teamPath(team)+"/members/"+url.PathEscape(email), MemberEdit{Role: role}, &member)
	return member, err
}

// RemoveMember takes a user out of a team.
func (c *Client) RemoveMember(ctx context.Context, team, email string) error {
	return c.Call(ctx, http.MethodDelete, teamPath(team)+"/members/"+url.PathEscape(email), nil, nil)
}

// IssueKey is CreateKey for a key with a team, a role or an expiry.
func (c *Client) IssueKey(ctx context.Context, wanted NewKey) (key Key, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/keys", wanted, &key)
	return key, err
}

// RenewKey is RotateKey that also replaces the key's expiry. "never" removes it.
func (c *Client) RenewKey(ctx context.Context, name string, expiresAt TimeText) (key Key, err error) {
	err = c.Call(ctx, http.MethodPost, "/api/v1/keys/"+url.PathEscape(name)+"/rotate", KeyRenewal{ExpiresAt: Some(expiresAt)}, &key)
	return key, err
}

// AuditQuery asks for a page of the audit list. Only Limit is needed.
type AuditQuery struct {
	By     string // an address, a key's name or admin
	Action string // an action, or its part before the dot
	Cursor string
	Limit  int
}

// Audit reads a page of the audit list.
func (c *Client) Audit(ctx context.Context, query AuditQuery) (page AuditPage, err error) {
	values := url.Values{"by": {query.By}, "action": {query.Action}, "cursor": {query.Cursor}}
	setLimit(values, query.Limit)
	err = c.Call(ctx, http.MethodGet, "/api/v1/audit?"+values.Encode(), nil, &page)
	return page, err
}
