package purge

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/duration"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/slugring/slugring/node/internal/store/settings"
)

const (
	sweepEvery = 2 * time.Second
	// longestPause is where the wait after failures stops doubling.
	longestPause = time.Minute
	// A job waits for leaveJobFor: for the request that stored it, and for the link's last clicks.
	leaveJobFor = 10 * time.Second
	// maxWatchedJobs bounds the jobs that one pass notes or finishes.
	maxWatchedJobs = 10_000
)

var errRestoring = errors.New("a restore is unfinished")

// Restore is the state of the latest restore into the cluster, and zero if there was none.
type Restore struct {
	Version    uint64 // grows when one begins or finishes
	Unfinished bool
}

// Sweeper is one node's share of the background work: that for the keys whose primary it is.
type Sweeper struct {
	Purger      *Purger
	Settings    *settings.Settings
	LastRestore func(context.Context) (Restore, error)
	Cleanups    []Cleanup
	Log         *slog.Logger

	jobsSeen map[string]time.Time // when each was first seen
}

// Run works until ctx ends. It does nothing below level 2.
func (s *Sweeper) Run(ctx context.Context) {
	if s.Purger.store.AwaitLevel(ctx, 2) != nil {
		return
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	start := func(work string, pass func(context.Context) error) { loops.Go(func() { s.repeat(ctx, work, pass) }) }
	start("purge deleted links", func(ctx context.Context) error { return s.sweep(ctx, store.TermDeleted, keepDeleted) })
	start("purge expired links", func(ctx context.Context) error { return s.sweep(ctx, store.TermExpires, keepExpired) })
	start("finish purges", s.finishJobs)
	for _, cleanup := range s.Cleanups {
		start("clean up "+cleanup.Name, (&cleaner{Cleanup: cleanup, sweeper: s}).pass)
	}
}

func (s *Sweeper) repeat(ctx context.Context, work string, pass func(context.Context) error) {
	var warned time.Time
	for pause := sweepEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if s.Purger.store.IndexLevel() < 2 {
			continue
		}
		err := pass(ctx)
		switch {
		case err == nil:
			pause = sweepEvery
		case errors.Is(err, errRestoring):
			if time.Since(warned) > time.Hour {
				warned = time.Now()
				s.Log.Warn("purging waits for an unfinished restore; if it was interrupted, run it again")
			}
		case pause < longestPause && 2*pause >= longestPause: // once for each fault that lasts
			s.Log.Warn("cannot "+work+"; trying again every minute", "error", err)
			pause = longestPause
		default:
			pause = min(2*pause, longestPause)
		}
	}
}

func keepDeleted(values settings.Values) duration.Limit { return values.KeepDeleted }
func keepExpired(values settings.Values) duration.Limit { return values.KeepExpired }

// sweep purges the links whose time under a term has been past for as long as keep says.
func (s *Sweeper) sweep(ctx context.Context, term string, keep func(settings.Values) duration.Limit) error {
	cluster := s.Purger.store
	query := kv.Query{Prefix: term, Level: 2, Limit: 1}
	if keep(s.Settings.Get()) == duration.Forever {
		query.Before = link.TimeTerm(term, dueBefore(time.Time{}, duration.Forever))
	}
	// With nothing to wait for, a pass touches no network.
	if page, err := cluster.ScanPrimary(query); err != nil || len(page.Entries) == 0 && page.Next == "" {
		return err
	}
	now, err := cluster.AgreedTime(ctx)
	if err != nil {
		return err
	}
	query.Limit, query.Before = linksPerJob, link.TimeTerm(term, dueBefore(now, keep(s.Settings.Get())))
	for more := true; more && ctx.Err() == nil; {
		page, err := cluster.ScanPrimary(query)
		if err != nil {
			return err
		}
		if err := s.purgeDue(ctx, page.Entries, now, keep); err != nil {
			return err
		}
		query.After, more = page.Next, page.Next != ""
	}
	return nil
}

// dueBefore returns the time before which a link must have ended, to be purged now. A
// tombstone of level 1 has no such time and cannot be restored, so it is due under any limit.
func dueBefore(now time.Time, keep duration.Limit) time.Time {
	first := time.UnixMicro(1)
	if kept, finite := keep.Duration(); finite && now.Add(-kept).After(first) {
		return now.Add(-kept)
	}
	return first
}

// purgeDue purges the entries that a majority's settings make due too: this node's copy may be old.
func (s *Sweeper) purgeDue(ctx context.Context, entries []kv.Entry, now time.Time, keep func(settings.Values) duration.Limit) error {
	if len(entries) == 0 {
		return nil
	}
	// A restore may bring links before the settings that keep them, so it is asked about first.
	if restore, err := s.LastRestore(ctx); err != nil {
		return err
	} else if restore.Unfinished {
		return errRestoring
	}
	values, err := s.Settings.Newest(ctx)
	if err != nil {
		return err
	}
	var due []link.Link
	for _, entry := range entries {
		name, _ := link.NameOf(entry.Key)
		l, err := link.Decode(name, entry.Value)
		if err == nil && isDue(l, now, keep(values)) && s.Purger.store.Reachable(entry.Key) {
			due = append(due, l)
		}
	}
	if len(due) == 0 {
		return nil
	}
	return s.Purger.purgeAll(ctx, due)
}

func isDue(l link.Link, now time.Time, keep duration.Limit) bool {
	if l.Deleted && !l.Trashed() {
		return true
	}
	return keep != duration.Forever && l.EndedAt().Before(dueBefore(now, keep))
}

// finishJobs finishes the jobs that have been there for leaveJobFor. The jobs of a page share the steps' calls.
func (s *Sweeper) finishJobs(ctx context.Context) (failures error) {
	before := s.jobsSeen
	s.jobsSeen = map[string]time.Time{}
	query := kv.Query{Prefix: store.PurgeJobs.ListPrefix(""), Level: 2, Limit: linksPerJob}
	for more := true; more && len(s.jobsSeen) < maxWatchedJobs && ctx.Err() == nil; {
		page, err := s.Purger.store.ScanPrimary(query)
		if err != nil {
			return err
		}
		var jobs []string
		var links [][]link.Link
		for _, entry := range page.Entries {
			since, seen := before[entry.Key]
			if _, running := s.Purger.running.Load(entry.Key); running || !seen {
				since = time.Now()
			}
			if s.jobsSeen[entry.Key] = since; time.Since(since) < leaveJobFor {
				continue
			}
			if held, err := decodeJob(entry.Data); err != nil {
				failures = err
			} else {
				jobs, links = append(jobs, entry.Key), append(links, held)
			}
		}
		if err := s.Purger.finish(ctx, jobs, slices.Concat(links...)); err != nil {
			failures = err
		}
		query.After, more = page.Next, page.Next != ""
	}
	return failures
}
