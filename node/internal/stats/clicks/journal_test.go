package clicks

import (
	"testing"
	"time"
)

func TestVisitsPassAPageThatIsHeldAndAreDrainedTogether(t *testing.T) {
	j, visit := newJournal(), Visit{Link: 7, Slug: "viral", At: time.Now()}
	var held []*page
	for i := range j.stripes {
		visit.Visitor = uint32(i + 1)
		if !j.add(visit) { // it would never return if it waited
			t.Fatal("a visit found no room")
		}
		held = append(held, j.lockPage(visit.Link))
	}
	for _, page := range held {
		page.mu.Unlock()
	}
	var calls, visits, visitors int
	j.drain(func(rows []row) {
		calls += min(1, len(rows))
		for _, row := range rows {
			visits, visitors = visits+int(row.count), visitors+len(row.seen)
		}
	})
	if want := len(j.stripes); calls != 1 || visits != want || visitors != want {
		t.Errorf("%d visits by %d visitors came in %d calls, want %d in one", visits, visitors, calls, want)
	}
}
