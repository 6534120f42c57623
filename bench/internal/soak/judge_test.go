package soak

import (
	"net/http"
	"testing"
	"time"

	"github.com/slugring/slugring/bench/internal/servers"
	"github.com/slugring/slugring/node/client"
)

func TestALimitMayNotBePassedOrRunOutEarly(t *testing.T) {
	found, gone := &servers.Answer{Status: http.StatusFound, Location: "/d"}, &servers.Answer{Status: http.StatusGone}
	for name, test := range map[string]struct {
		rounds [][]*servers.Answer
		wrong  bool
	}{
		"exactly the limit":           {[][]*servers.Answer{{gone, found, found}, {gone}}, false},
		"a visit with no answer":      {[][]*servers.Answer{{nil}, {found, gone}}, false},
		"one too many":                {[][]*servers.Answer{{found, found}, {found}}, true},
		"one too few":                 {[][]*servers.Answer{{found, gone}}, true},
		"a redirect after it ran out": {[][]*servers.Answer{{nil, nil, gone}, {found}}, true},
		"another destination":         {[][]*servers.Answer{{{Status: http.StatusFound, Location: "/other"}}}, true},
		"not found":                   {[][]*servers.Answer{{{Status: http.StatusNotFound}}}, true},
	} {
		link := limitedLink{destination: "/d", limit: 2}
		var err error
		for _, answers := range test.rounds {
			err = link.judge(answers)
		}
		if (err != nil) != test.wrong {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOnlyALostDiskExcusesAMissingEvent(t *testing.T) {
	now := time.Now()
	sent, unsent := change{client.LinkCreated, "d", "s", "/sent"}, change{client.LinkUpdated, "d", "s", "/unsent"}
	r := receiver{changes: map[change]bool{sent: true}, clicks: map[change]int{{domain: "d", slug: "s"}: 2}, writtenOff: map[string]time.Time{"gone": now}}
	visited := func(times int) []*entry { return []*entry{{slug: "s", team: &team{domain: "d"}, redirects: times}} }
	for name, test := range map[string]struct {
		user  user
		wrong int
	}{
		"delivered":             {user{owed: []owedEvent{{sent, "up", now}}, ledger: visited(2)}, 0},
		"missing":               {user{owed: []owedEvent{{unsent, "up", now}}}, 1},
		"lost with its disk":    {user{owed: []owedEvent{{unsent, "gone", now.Add(-time.Second)}}}, 0},
		"overdue before that":   {user{owed: []owedEvent{{unsent, "gone", now.Add(-2 * lossWindow)}}}, 1},
		"a click with no visit": {user{ledger: visited(1)}, 1},
	} {
		if wrong, err := r.judge([]*user{&test.user}); wrong != test.wrong || (err != nil) != (wrong > 0) {
			t.Errorf("%s: %d wrong, %v", name, wrong, err)
		}
	}
}
