package links

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/input"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

const (
	// MaxBulkLinks is the most links that one call changes.
	MaxBulkLinks = 10_000
	// ParallelChanges is enough for many to share each fsync and peer call.
	ParallelChanges = 256
	// bulkTimeout is when a call by filter stops taking pages, well before a proxy gives up on it.
	bulkTimeout = 20 * time.Second
)

var errUnchanged = errors.New("the link is already as it should be")

// Bulk is one change to many links: Delete, Restore, or else an edit by the other fields. Doing it again changes nothing more.
type Bulk struct {
	Delete, Restore bool

	Set                 func(*link.Options) // may be nil
	ExpireNow           bool
	AddTags, RemoveTags []string
	// RenameTag becomes RenameTo where a link has it, and keeps its place among the link's tags.
	RenameTag, RenameTo string

	Host   string // as Draft.Host
	DryRun bool
}

// Outcome is what became of one link. If it is not Changed and has no Err, it needed no change.
type Outcome struct {
	link.Name
	Changed bool
	Err     error
}

// ChangeNamed applies a change to each link. Each succeeds or fails by itself, and one that is named twice has one outcome.
func (s *Service) ChangeNamed(ctx context.Context, caller auth.Caller, names []link.Name, bulk Bulk) ([]Outcome, error) {
	bulk, err := s.checkBulk(bulk)
	if err != nil {
		return nil, err
	}
	if len(names) > MaxBulkLinks {
		return nil, refusal.New(refusal.TooLarge, "one call changes at most %d links, and this names %d", MaxBulkLinks, len(names)).Over(len(names), MaxBulkLinks)
	}
	return inParallel(distinct(names), func(name link.Name) Outcome {
		find := s.Owned
		if bulk.Delete {
			find = s.OwnedOrDeleted
		} else if bulk.Restore {
			find = s.Restorable
		}
		l, err := find(ctx, caller, name)
		if err == nil && bulk.Delete && !l.Deleted {
			err = s.RefuseAlias(name, l)
		}
		if err == nil {
			err = s.apply(ctx, caller, l, bulk)
		}
		return outcomeOf(name, err)
	}), nil
}

func distinct(names []link.Name) []link.Name {
	seen := map[link.Name]bool{}
	return slices.DeleteFunc(slices.Clone(names), func(name link.Name) bool {
		if slug, err := input.SlugOn(name.Domain, name.Slug); err == nil {
			name.Slug = slug
		}
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// ChangeMatching applies a change to up to query.Limit links of a list, which may be MaxBulkLinks.
// next is the Cursor to go on with, or empty at the end. A Restore lists the trash.
func (s *Service) ChangeMatching(ctx context.Context, caller auth.Caller, query Query, bulk Bulk) (outcomes []Outcome, next string, err error) {
	if bulk, err = s.checkBulk(bulk); err != nil {
		return nil, "", err
	}
	limit, deadline := query.Limit, time.Now().Add(bulkTimeout)
	if limit < 1 || limit > MaxBulkLinks {
		return nil, "", refusal.BadInput("limit is %d; use 1 to %d", limit, MaxBulkLinks)
	}
	for query.Deleted = bulk.Restore; ; {
		query.Limit = min(limit-len(outcomes), MaxPageLinks)
		page, err := s.List(ctx, caller, query)
		if err != nil && len(outcomes) > 0 { // the caller must learn what was done, and its next call meets the error
			return outcomes, query.Cursor, nil
		} else if err != nil {
			return nil, "", store.BeforeWrite(err)
		}
		outcomes = append(outcomes, inParallel(page.Links, func(l link.Link) Outcome {
			return outcomeOf(l.Shown(), s.apply(ctx, caller, l, bulk))
		})...)
		if query.Cursor = page.Next; page.Next == "" || len(outcomes) == limit || time.Now().After(deadline) {
			return outcomes, page.Next, nil
		}
	}
}

// checkBulk returns the change with its tags as they are stored.
func (s *Service) checkBulk(b Bulk) (_ Bulk, err error) {
	edits := b.Set != nil || b.ExpireNow || len(b.AddTags)+len(b.RemoveTags) > 0 || b.RenameTag != ""
	switch {
	case b.Delete && b.Restore, edits && (b.Delete || b.Restore):
		return b, refusal.BadInput("delete and restore cannot be combined with another change")
	case !edits && !b.Delete && !b.Restore:
		return b, refusal.BadInput("the call names no change; send addTags, removeTags, set, delete or restore").WithCode(code.EditEmpty)
	case b.Restore:
		return b, store.RequireLevel(s.store, 2, "restoring a link")
	}
	if b.AddTags, err = input.Tags(b.AddTags); err != nil {
		return b, refusal.InField("addTags", err)
	}
	b.RemoveTags, err = input.Tags(b.RemoveTags)
	return b, refusal.InField("removeTags", err)
}

func (s *Service) apply(ctx context.Context, caller auth.Caller, l link.Link, b Bulk) error {
	if err := caller.Require(auth.ChangeLink, l.Target()); err != nil {
		return err
	}
	var err error
	switch {
	case b.Delete && l.Deleted, b.Restore && !l.Deleted:
		err = errUnchanged
	case !b.Delete && !b.Restore:
		_, err = s.edit(ctx, caller, l, edit{
			action: link.Edited, change: b.change, host: b.Host, allowed: AnyVersion,
			expireNow: b.ExpireNow, skipUnchanged: true, dryRun: b.DryRun,
		})
	case b.DryRun:
	case b.Delete:
		err = s.Delete(ctx, caller, l, AnyVersion)
	default:
		_, err = s.Undelete(ctx, caller, l, AnyVersion)
	}
	return err
}

func (b Bulk) change(o *link.Options) {
	if b.Set != nil {
		b.Set(o)
	}
	var tags []string
	for _, tag := range o.Tags {
		same := func(other string) bool { return link.TagKey(other) == link.TagKey(tag) }
		if b.RenameTag != "" && same(b.RenameTag) {
			tags = append(tags, b.RenameTo)
		} else if !slices.ContainsFunc(b.RemoveTags, same) {
			tags = append(tags, tag)
		}
	}
	o.Tags = append(tags, b.AddTags...)
}

func outcomeOf(name link.Name, err error) Outcome {
	if errors.Is(err, errUnchanged) {
		return Outcome{Name: name}
	}
	return Outcome{Name: name, Changed: err == nil, Err: err}
}

// inParallel returns the outcomes in the order of the items. It keeps its goroutines from item to item, since growing a stack is costly.
func inParallel[T any](items []T, do func(T) Outcome) []Outcome {
	outcomes, waiting := make([]Outcome, len(items)), make(chan int, len(items))
	for i := range items {
		waiting <- i
	}
	close(waiting)
	var running sync.WaitGroup
	for range min(ParallelChanges, len(items)) {
		running.Go(func() {
			for i := range waiting {
				outcomes[i] = do(items[i])
			}
		})
	}
	running.Wait()
	return outcomes
}
