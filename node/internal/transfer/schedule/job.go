package schedule

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/transfer/archive"
	"github.com/slugring/slugring/node/internal/transfer/backup"
	"github.com/slugring/slugring/node/internal/transfer/schedule/record"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

// job is one attempt at a backup. Once its context has ended it begins no call on the store, which may be closed.
type job struct {
	plan     Plan
	store    *kv.Store
	log      *slog.Logger
	cluster  string
	now      time.Time
	progress *atomic.Uint64 // rises while data moves
	// fresh is set if the state knows every backup that was taken lately. A file of this interval
	// is then an old one that a wrong clock dated ahead, and does not stand in for a new one.
	fresh bool
}

func (j *job) run(ctx context.Context) outcome {
	stored, err := backup.List(ctx, j.plan.To, j.cluster)
	if err != nil {
		return outcome{err: fmt.Errorf("cannot list %s: %w", j.plan.To, err)}
	}
	if err := j.plan.To.DiscardUnfinished(ctx, backup.NamePrefix(j.cluster)); err != nil {
		j.log.Warn("cannot delete what interrupted backups have left", "in", j.plan.To.String(), "error", err)
	}
	name, taken, err := j.adopt(ctx, stored)
	if err != nil {
		name, taken, err = j.take(ctx, stored, false)
	}
	// The last link went during the backup, or a replica still counted it. Later pruning would believe the name.
	if err == nil && taken.Links == 0 && !name.Empty {
		if err = j.plan.To.Remove(ctx, name.String()); err == nil {
			stored = slices.DeleteFunc(stored, func(found backup.Stored) bool { return found.Name == name })
			name, taken, err = j.take(ctx, stored, true)
		}
	}
	if err != nil {
		return outcome{err: err}
	}
	for _, old := range j.plan.surplus(name, stored) {
		if err = context.Cause(ctx); err == nil {
			err = j.plan.To.Remove(ctx, old.String())
		}
		if err != nil {
			return outcome{taken, fmt.Errorf("the backup is whole, but the old %s cannot be deleted: %w", old.In(j.plan.To), err)}
		}
		j.progress.Add(1)
	}
	return outcome{backup: taken}
}

// adopt checks a backup that this interval has already, though the state does not say so: its node died before
// it could tell, or every node has restarted at level 1. So a node that keeps restarting pushes out no old backups.
func (j *job) adopt(ctx context.Context, stored []backup.Stored) (backup.Name, *record.Backup, error) {
	i := slices.IndexFunc(stored, func(found backup.Stored) bool { return j.plan.covers(found.Began, j.now) })
	if i < 0 || j.fresh {
		return backup.Name{}, nil, errors.New("this interval has no backup")
	}
	taken, err := j.check(ctx, stored[i].Name)
	return stored[i].Name, taken, err
}

func (j *job) take(ctx context.Context, stored []backup.Stored, knownEmpty bool) (name backup.Name, taken *record.Backup, err error) {
	if err := context.Cause(ctx); err != nil {
		return name, nil, err
	}
	status := j.store.Status(ctx)
	if status.Unavailable > 0 {
		return name, nil, fmt.Errorf("%d of %d partitions lack a live majority, so a backup would miss links", status.Unavailable, status.Partitions)
	}
	name = backup.Name{Cluster: j.cluster, Began: j.now.UTC().Truncate(time.Second)}
	name.Empty = knownEmpty || !slices.ContainsFunc(status.Nodes, func(node kv.NodeStatus) bool { return node.Count > 0 })
	// No file is ever replaced: the one that could not be read just now may be sound.
	for slices.ContainsFunc(stored, func(found backup.Stored) bool { return found.Began.Equal(name.Began) }) {
		name.Began = name.Began.Add(time.Second)
	}
	if err := j.write(ctx, name); err != nil {
		return name, nil, err
	}
	if taken, err = j.check(ctx, name); err != nil {
		// A file that was not seen to be whole must not count among those that are kept.
		err = errors.Join(fmt.Errorf("cannot read back %s: %w", name.In(j.plan.To), err), j.plan.To.Remove(ctx, name.String()))
	}
	return name, taken, err
}

func (j *job) write(ctx context.Context, name backup.Name) error {
	ctx, cancel := context.WithCancel(ctx)
	content, feed := io.Pipe()
	context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
	var writing sync.WaitGroup
	defer writing.Wait()
	defer cancel()
	writing.Go(func() {
		walk := backup.Steady(j.store)
		counted := func(ctx context.Context, visit kv.Visitor) error { return walk(ctx, j.counting(visit)) }
		err := archive.Write(feed, archive.Origin{Cluster: name.Cluster, Began: name.Began}, func(visit kv.Visitor) error { return backup.Walk(ctx, counted, visit) })
		if err != nil {
			err = fmt.Errorf("reading the cluster: %w", err)
		}
		feed.CloseWithError(err)
	})
	if err := j.plan.To.Put(ctx, name.String(), content); err != nil {
		return fmt.Errorf("cannot write %s: %w", name.In(j.plan.To), err)
	}
	return nil
}

// counting takes every record for progress, since a walk may pass over many that it does not write.
func (j *job) counting(visit kv.Visitor) kv.Visitor {
	counted := kv.Visitor{Tally: func(tally kv.Tally) error { j.progress.Add(1); return visit.Tally(tally) }}
	if visit.Entry != nil {
		counted.Entry = func(entry kv.Entry) error { j.progress.Add(1); return visit.Entry(entry) }
	}
	return counted
}

// check reads a backup to its end, as a restore would.
func (j *job) check(ctx context.Context, name backup.Name) (*record.Backup, error) {
	file, err := j.plan.To.Open(ctx, name.String())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	read := &meter{ctx: ctx, progress: j.progress}
	contents, err := backup.Copy(read, storage.NewReader(file))
	if err != nil {
		return nil, err
	}
	return &record.Backup{File: name.In(j.plan.To), Began: name.Began.Unix(), Bytes: read.bytes, Links: int64(contents.Links)}, nil
}

// meter counts the bytes that it is given, until its context ends.
type meter struct {
	ctx      context.Context
	progress *atomic.Uint64
	bytes    int64
}

func (m *meter) Write(data []byte) (int, error) {
	m.bytes += int64(len(data))
	m.progress.Add(1)
	if err := context.Cause(m.ctx); err != nil {
		return 0, err
	}
	return len(data), nil
}

// surplus returns the backups that have better ones in Keep intervals, the oldest first. A better one is newer, is no newer than
// the one that was just checked, and has links unless both have none. So a cluster that was emptied keeps its last full backups.
// An interval counts once, since its further files are what failed attempts could not delete, and may be damaged.
func (p Plan) surplus(checked backup.Name, newestFirst []backup.Stored) (old []backup.Name) {
	newer, newerWithLinks := map[time.Time]bool{}, map[time.Time]bool{}
	count := func(name backup.Name) {
		interval := name.Began.UTC().Truncate(p.Every)
		if newer[interval] = true; !name.Empty {
			newerWithLinks[interval] = true
		}
	}
	count(checked)
	for _, found := range newestFirst {
		if !found.Began.Before(checked.Began) {
			continue
		}
		if found.Empty && len(newer) >= p.Keep || !checked.Empty && len(newerWithLinks) >= p.Keep {
			old = append(old, found.Name)
		}
		count(found.Name)
	}
	slices.Reverse(old)
	return old
}
