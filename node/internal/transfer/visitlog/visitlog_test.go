package visitlog

import (
	"fmt"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
)

func TestALongLogLosesDetailAndNoVisit(t *testing.T) {
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	const visits = client.MaxVisitGroups + 10
	for want, visit := range map[Grain]func(i int) (time.Duration, string){
		ByQuarterHour:    func(i int) (time.Duration, string) { return time.Duration(i) * time.Minute, "a.test" },
		ByDay:            func(i int) (time.Duration, string) { return time.Duration(i) * time.Hour, "a.test" },
		WithoutReferrers: func(i int) (time.Duration, string) { return 0, fmt.Sprint(i, ".test") },
	} {
		var log Log
		for i := range visits {
			after, referrer := visit(i)
			log.Add(start.Add(after), client.VisitTraits{Detailed: true, Referrer: referrer, Country: "DE"}, 1)
		}
		log.Add(time.Time{}, client.VisitTraits{}, 1)
		log.Add(time.Now().AddDate(1, 0, 0), client.VisitTraits{}, 1)
		first := log.Groups()[0]
		if log.Grain() != want || log.Visits() != visits || log.Size() > client.MaxVisitGroups || !first.Time.Equal(start) || first.Country != "DE" {
			t.Errorf("grain %d, want %d: %d visits in %d groups, the first %+v", log.Grain(), want, log.Visits(), log.Size(), first)
		}
	}
}
