package client

import "time"

// Role is what a user or an API key may do in a team.
type Role string

// The roles. Each may do all that the one before may.
const (
	Viewer  Role = "viewer"  // reads the team's links and statistics
	Editor  Role = "editor"  // creates and changes its links
	Manager Role = "manager" // manages its members and API keys
)

// Membership is a role in a team.
type Membership struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// Me is who a caller is.
type Me struct {
	Kind        string       `json:"kind"`           // anonymous, admin, key or user
	Name        string       `json:"name,omitempty"` // a key's name, or a user's address
	Admin       bool         `json:"admin"`
	Teams       []Membership `json:"teams"`
	HasPassword bool         `json:"hasPassword"`
}

// SignInOptions says how people can sign in.
type SignInOptions struct {
	Available bool `json:"available"` // false below level 2
	Setup     bool `json:"setup"`     // there is no user yet
	SSO       bool `json:"sso"`
}

// Credentials is the body that signs in.
type Credentials struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

// PasswordChange is the body that replaces one's own password.
type PasswordChange struct {
	Current  string `json:"current"`
	Password string `json:"password"`
}

// Acceptance is the body that checks an invitation or, with a password, accepts it. Token is the invitation's URL or its fragment.
type Acceptance struct {
	Token    string `json:"token"`
	Password string `json:"password,omitempty"`
}

// Invitation is one that can still be accepted.
type Invitation struct {
	Email     string    `json:"email"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Session is a browser in which a user has signed in.
type Session struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	Agent     string    `json:"agent"`
	Current   bool      `json:"current"`
}

// Sessions lists a user's sessions, newest first.
type Sessions struct {
	Sessions []Session `json:"sessions"`
}

// User is a person's account. InviteURL is returned only when it is made.
type User struct {
	Email        string       `json:"email"`
	Admin        bool         `json:"admin"`
	Disabled     bool         `json:"disabled"`
	CreatedAt    time.Time    `json:"createdAt"`
	HasPassword  bool         `json:"hasPassword"`
	SSO          bool         `json:"sso"` // has signed in through the provider
	Teams        []Membership `json:"teams"`
	InvitedUntil *time.Time   `json:"invitedUntil,omitempty"`
	InviteURL    string       `json:"inviteUrl,omitempty"`
}

// NewUser is the body that invites a user.
type NewUser struct {
	Email string `json:"email"`
	Admin bool   `json:"admin"`
}

// UserEdit changes the fields of a user that are not nil.
type UserEdit struct {
	Admin    *bool `json:"admin,omitempty"`
	Disabled *bool `json:"disabled,omitempty"`
}

// UserPage is users in the order of their addresses.
type UserPage struct {
	Users      []User `json:"users"`
	NextCursor string `json:"nextCursor,omitempty"`
}

// Team owns links. A list of teams leaves out Members and Groups.
type Team struct {
	Name        string    `json:"name"`
	CreatedAt   time.Time `json:"createdAt"`
	Role        Role      `json:"role,omitempty"` // the caller's
	MemberCount int       `json:"memberCount"`
	Members     []Member  `json:"members,omitzero"`
	// Groups are those of the single sign-on provider that give a role in the team. Only an admin sees them.
	Groups map[string]Role `json:"groups,omitzero"`
}

// NewTeam is the body that makes a team.
type NewTeam struct {
	Name string `json:"name"`
}

// TeamEdit replaces a team's groups.
type TeamEdit struct {
	Groups map[string]Role `json:"groups"`
}

// Teams lists teams by name.
type Teams struct {
	Teams []Team `json:"teams"`
}

// Member is a user in a team.
type Member struct {
	Email    string `json:"email"`
	Role     Role   `json:"role"`
	SSO      bool   `json:"sso"` // the role comes from a group of the provider
	Disabled bool   `json:"disabled"`
}

// MemberEdit is the body that adds a member, or changes their role.
type MemberEdit struct {
	Role Role `json:"role"`
}

// AuditEntry is an admin's or a manager's action, or a sign-in.
type AuditEntry struct {
	At      time.Time `json:"at"`
	By      string    `json:"by"` // admin, key:NAME or user:EMAIL; empty for a failed sign-in
	Action  string    `json:"action"`
	Target  string    `json:"target"`
	Detail  string    `json:"detail,omitempty"`
	Address string    `json:"address"`
}

// AuditPage is entries, newest first. With a filter it may be short or empty and still have a next cursor.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor string       `json:"nextCursor,omitempty"`
}
