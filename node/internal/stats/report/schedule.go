package report

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

const (
	// maxSubjects is at most the bits of member.surveys.
	maxSubjects = 12
	// A subject that was asked for within inUseFor is surveyed again every refreshEvery.
	inUseFor, refreshEvery = 5 * time.Minute, 30 * time.Second
	// One that takes over quickSurvey is kept for keptFor, and surveyed again every idleRefreshEvery,
	// so that the next look need not wait. A quick one is waited for once it is older than maxLag.
	quickSurvey, maxLag       = 2 * time.Second, time.Minute
	keptFor, idleRefreshEvery = 7 * 24 * time.Hour, 15 * time.Minute
	// surveyTimeout is how long a request waits. The survey goes on.
	surveyTimeout = 20 * time.Second
)

var (
	errStillCounting = refusal.New(refusal.Unavailable, "so many links take a while to add up, and this node has begun to; try again").WithCode(code.NodeBusy)
	errTooManyLinks  = refusal.BadInput("that is over %d links; choose a team, a tag or a domain", maxMembers)
)

// surveys is the latest survey of each subject that this node was asked about.
type surveys struct {
	mu    sync.Mutex // guards byKey and its subjects
	byKey map[string]*subject
	wake  chan struct{}
}

// subject is a selection under a filter.
type subject struct {
	selection links.Selection
	filter    Filter
	asked     time.Time

	latest *survey
	began  time.Time // the last attempt, which failed if err is set
	taken  time.Time // when latest began
	took   time.Duration
	err    error
	next   chan struct{} // closed when the next attempt ends
	wanted bool          // a request waits for that
}

// lasting subjects are those that people come back to, unlike a search or a filter.
func (s *subject) lasting() bool {
	return s.took > quickSurvey && s.filter.IsZero() && s.selection.Query.Text == ""
}

func (s *subject) due() bool {
	age := time.Since(s.began)
	return s.wanted || age > refreshEvery && time.Since(s.asked) < inUseFor || s.lasting() && age > max(idleRefreshEvery, 100*s.took)
}

func (s *subject) forgotten() bool {
	idle := time.Since(s.asked)
	return !s.wanted && (idle > keptFor || idle > inUseFor && !s.lasting())
}

// knowsOver is isOver that also counts as a use, so that a selection that has shrunk is found to have.
func (s *surveys) knowsOver(limit int, selection links.Selection) bool {
	over := s.isOver(limit, selection)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byKey[selection.Key]; over && known != nil {
		known.asked = time.Now()
	}
	return over
}

// isOver reports whether the last survey of a selection found more links than limit.
func (s *surveys) isOver(limit int, selection links.Selection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byKey[selection.Key]
	return known != nil && known.latest != nil && known.latest.links > limit
}

// get returns the latest survey, and waits only if there is none or a newer one is soon taken.
func (s *surveys) get(ctx context.Context, selection links.Selection, filter Filter) (*survey, error) {
	s.mu.Lock()
	known := s.subject(selection, filter)
	if known == nil {
		s.mu.Unlock()
		return nil, errStillCounting
	}
	latest, next := known.latest, known.next
	usable := latest != nil && (time.Since(known.taken) < maxLag || known.took > quickSurvey)
	known.asked, known.wanted = time.Now(), known.wanted || !usable
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	if usable {
		return latest, nil
	}
	select {
	case <-next:
		s.mu.Lock()
		defer s.mu.Unlock()
		return known.latest, known.err
	case <-time.After(surveyTimeout):
		return nil, errStillCounting
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// subject finds or adds one, in place of the least recently used. It returns nil if requests wait for all.
func (s *surveys) subject(selection links.Selection, filter Filter) *subject {
	key := selection.Key + filter.key
	if s.byKey[key] == nil && len(s.byKey) == maxSubjects {
		idle := slices.DeleteFunc(slices.Collect(maps.Keys(s.byKey)), func(key string) bool { return s.byKey[key].wanted })
		if len(idle) == 0 {
			return nil
		}
		delete(s.byKey, slices.MinFunc(idle, func(a, b string) int { return s.byKey[a].asked.Compare(s.byKey[b].asked) }))
	}
	if s.byKey[key] == nil {
		s.byKey[key] = &subject{selection: selection, filter: filter, next: make(chan struct{})}
	}
	return s.byKey[key]
}

// due returns the subjects to survey now. While the node rests, only a request that waits makes any due.
func (s *surveys) due(resting bool) (due []*subject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.byKey, func(_ string, known *subject) bool { return known.forgotten() })
	for _, known := range s.byKey {
		if known.wanted || !resting && known.due() {
			due = append(due, known)
		}
	}
	return due
}

// Run takes surveys until ctx ends. It rests as long as it has worked, and kv paces a walk besides.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var restUntil time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.surveys.wake:
		}
		if due := s.surveys.due(time.Now().Before(restUntil)); len(due) > 0 {
			took := s.refresh(ctx, due)
			restUntil = time.Now().Add(took)
		}
	}
}

func (s *Service) refresh(ctx context.Context, subjects []*subject) time.Duration {
	began := time.Now()
	taken := make([]*survey, len(subjects))
	for i, subject := range subjects {
		taken[i] = newSurvey(subject.selection, subject.filter, s.now())
	}
	err := s.take(ctx, taken)
	took := time.Since(began)
	s.log.Debug("added up the clicks of many links", "selections", len(subjects), "took", took, "error", err)

	s.surveys.mu.Lock()
	defer s.surveys.mu.Unlock()
	for i, subject := range subjects {
		if subject.began, subject.err, subject.wanted = began, err, false; err == nil {
			subject.latest, subject.taken, subject.took = taken[i], began, took
		}
		close(subject.next)
		subject.next = make(chan struct{})
	}
	return took
}
