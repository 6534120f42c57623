package testcluster

import (
	"fmt"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
)

// Password is that of the users whom NewUser makes.
const Password = "correct horse battery"

// Session returns the token that the answer put in the session's cookie, or "".
func (a Answer) Session() string {
	for _, cookie := range (&http.Response{Header: a.Header}).Cookies() {
		if cookie.Name == route.SessionCookie {
			return cookie.Value
		}
	}
	return ""
}

// NewUser invites a user, gives them roles in teams that exist, and accepts the invitation. It returns their Request.Session.
func (n *Node) NewUser(invited client.NewUser, teams ...client.Membership) string {
	t := n.cluster.t
	t.Helper()
	user, err := n.Admin().InviteUser(t.Context(), invited)
	for _, team := range teams {
		if err == nil {
			_, err = n.Admin().SetMember(t.Context(), team.Name, user.Email, team.Role)
		}
	}
	if err != nil {
		t.Fatalf("make the user %s: %v", invited.Email, err)
	}
	body := fmt.Sprintf(`{"token":%q,"password":%q}`, user.InviteURL, Password)
	return n.Do(Request{Method: http.MethodPost, Path: "/api/v1/invitations/accept", Body: body}).Expect(t, http.StatusOK).Session()
}

// SignIn sends an address and a password.
func (n *Node) SignIn(email, password string) Answer {
	n.cluster.t.Helper()
	return n.Do(Request{Method: http.MethodPost, Path: "/api/v1/session", Body: fmt.Sprintf(`{"email":%q,"password":%q}`, email, password)})
}
