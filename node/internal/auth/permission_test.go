package auth

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
)

func TestWhoMayDoWhat(t *testing.T) {
	token, hash := NewManageToken()
	in := func(role Role) map[string]Role { return map[string]Role{"red": role} }
	callers := map[string]Caller{
		"admin": {Principal: Admin}, "adminUser": UserCaller("root@a.example", true, nil),
		"anonymous": {}, "token": Caller{}.WithManageToken(token),
		"key": keyCaller("plain", KeyTerms{}), "readKey": keyCaller("read", KeyTerms{Team: "red", Role: client.Viewer}), "redKey": keyCaller("red", KeyTerms{Team: "red", Role: client.Editor}),
		"viewer": UserCaller("v@a.example", false, in(client.Viewer)), "editor": UserCaller("e@a.example", false, in(client.Editor)),
		"manager": UserCaller("m@a.example", false, in(client.Manager)), "left": UserCaller("l@a.example", false, map[string]Role{"blue": client.Manager}),
	}
	const (
		everyone = "anonymous editor key left manager readKey redKey token viewer"
		members  = "editor manager readKey redKey viewer"
		editors  = "editor manager redKey"
	)
	for _, test := range []struct {
		action Action
		target Target
		want   string // beside the admins
	}{
		{ReadLink, Target{}, ""},
		{ChangeLink, Target{ManageHash: hash}, "token"},
		{ChangeLink, Target{Owner: "key:plain"}, "key"},
		{ReadLink, Target{Owner: "user:v@a.example"}, "viewer"},
		{ChangeLink, Target{Owner: "key:read"}, ""},
		{ReadLink, Target{Owner: "user:l@a.example", ManageHash: hash, Team: "red"}, members},
		{ChangeLink, Target{Owner: "key:read", Team: "red"}, editors},
		{ChangeLink, Target{Owner: "key:plain", Team: "blue"}, "key left"},
		{ReadLink, Target{Owner: "key:red", Team: "blue"}, "left"},
		{CreateLink, Target{}, "anonymous editor key left manager token viewer"},
		{CreateLink, Target{Team: "red"}, editors},
		{UseDomain, Target{}, everyone},
		{UseDomain, Target{DomainTeams: []string{"red"}}, ""},
		{UseDomain, Target{DomainTeams: []string{"red"}, Team: "red"}, editors},
		{UseDomain, Target{DomainTeams: []string{"red"}, Team: "blue"}, ""},
		{ReadTeam, Target{Team: "red"}, members},
		{ReadTeam, Target{}, ""},
		{ManageTeam, Target{Team: "red"}, "manager"},
		{ManageTeam, Target{}, ""},
		{Administer, Target{Team: "red"}, ""},
		{0, Target{Team: "red"}, ""},
	} {
		allowed := slices.DeleteFunc(slices.Sorted(maps.Keys(callers)), func(name string) bool { return callers[name].Require(test.action, test.target) != nil })
		if got, want := strings.Join(allowed, " "), strings.TrimSpace("admin adminUser "+test.want); got != want {
			t.Errorf("action %d on %+v is open to %q, want %q", test.action, test.target, got, want)
		}
	}
	if err := callers["left"].Require(ChangeLink, Target{Team: "red"}); strings.Contains(err.Error(), "red") {
		t.Errorf("a stranger is told a link's team: %v", err)
	}
}
