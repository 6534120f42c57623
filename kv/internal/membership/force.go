package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

const (
	pledgeTimeout = 2 * time.Second
	forceAttempts = 8
)

// Loss is what writing some nodes off may cost.
type Loss struct {
	Names      []string // of those nodes
	Partitions int
	// AtRisk partitions lose their majority. Lost ones, which are among them, keep no copy.
	AtRisk, Lost int
	Count        uint64 // the counted values in the copies that are left of those at risk
	// Since is when the oldest of those copies last matched a majority. It is zero if some node cannot tell.
	Since time.Time
}

// Assess returns what writing off every node that is down would cost. It changes nothing.
func (a *Agent) Assess(ctx context.Context) (Loss, error) {
	view, answered, err := a.survey(ctx)
	if err != nil {
		return Loss{}, err
	}
	gone := slices.DeleteFunc(ring.IDs(view.Roster.Voters()), func(id ring.ID) bool { return answered[id] != nil })
	forced, err := view.Roster.Force(gone, view.Roster.Epoch()+1)
	if err != nil {
		return Loss{}, err
	}
	return a.loss(ctx, view, forced), nil
}

// Force writes off nodes that are down, with no majority. Every other member must answer.
func (a *Agent) Force(ctx context.Context, names []string) (Loss, error) {
	var last Loss
	for range forceAttempts {
		view, answered, err := a.survey(ctx)
		if err != nil {
			return Loss{}, err
		}
		named, err := find(view.Roster.Everyone(), names)
		if done := err == nil && !slices.ContainsFunc(named, func(id ring.ID) bool { return !view.Roster.WritesOff(id) }); done {
			return last, nil
		}
		if errors.Is(err, ErrNoSuchMember) && last.Names != nil && view.Roster.Epoch() > 0 {
			return last, nil // another member has finished it
		} else if err != nil {
			return Loss{}, err
		}
		forced, err := planForce(view.Roster, named, answered)
		if err != nil {
			return Loss{}, err
		}
		last = a.loss(ctx, view, forced)
		if a.establish(ctx, view, forced) {
			return last, nil
		}
	}
	return Loss{}, fmt.Errorf("%w: not every remaining member agreed in time. The removal may still take effect; run it again", quorum.ErrUnavailable)
}

// survey returns the newest view that any node in reach has, and their statuses under it.
func (a *Agent) survey(ctx context.Context) (*disk.View, statuses, error) {
	for ctx.Err() == nil {
		view := a.Disk.View()
		if !view.Admitted() || view.Self.Removed {
			return nil, nil, fmt.Errorf("%w: this node is not a member; ask one that is", ErrUnsafe)
		}
		if answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Everyone())); a.Disk.View() == view && ctx.Err() == nil {
			return view, answered, nil
		}
	}
	return nil, nil, ctx.Err()
}

// planForce returns the roster that writes off the named nodes, and those of any forced removal that stopped halfway.
func planForce(roster ring.Roster, named []ring.ID, answered statuses) (ring.Roster, error) {
	gone, epoch := slices.Clone(named), roster.Epoch()
	var pledged []ring.ID
	for _, status := range answered {
		if pledge, err := wire.DecodeRoster(status.Pledge); err == nil {
			pledged, epoch = append(pledged, pledge.WrittenOff...), max(epoch, pledge.Epoch())
		}
	}
	forced, err := roster.Force(append(gone, pledged...), epoch+1)
	if up := namesOf(roster.Everyone(), func(id ring.ID) bool {
		return slices.Contains(named, id) && answered[id] != nil && !slices.Contains(pledged, id)
	}); len(up) > 0 {
		return forced, fmt.Errorf("%w: only nodes that are down can be written off, and these answer: %s. Stop them first, or leave them out", ErrUnsafe, strings.Join(up, ", "))
	}
	if err != nil {
		return forced, fmt.Errorf("%w: %w", ErrUnsafe, err)
	}
	// One that stayed without a pledge might have followed the others into rosters of their own.
	if down := namesOf(forced.Members, func(id ring.ID) bool { return answered[id] == nil }); len(down) > 0 {
		return forced, fmt.Errorf("%w: a forced removal needs every member that stays, and these do not answer: %s. Start them, or name them too", ErrUnsafe, strings.Join(down, ", "))
	}
	return forced, nil
}

// establish collects every member's pledge to a forced roster, and then stores it and tells them.
func (a *Agent) establish(ctx context.Context, view *disk.View, forced ring.Roster) bool {
	members := ring.IDs(forced.Members)
	request := &wire.Request{Call: &wire.Request_Pledge{Pledge: wire.EncodeRoster(forced)}}
	if len(a.Caller.Poll(ctx, view, members, request, pledgeTimeout)) < len(members) || a.Disk.Adopt(view.Charter, forced) != nil {
		return false
	}
	a.Logger.Warn("wrote nodes off by force", "names", namesOf(view.Roster.Everyone(), forced.WritesOff), "epoch", forced.Epoch())
	a.Caller.Statuses(ctx, a.Disk.View(), members)
	return true
}

// finishForce completes a forced removal whose proposer gave up or crashed, or learns from a member that it has failed.
func (a *Agent) finishForce(ctx context.Context, view *disk.View) (waiting string) {
	if a.waited(true, &a.dueAt, time.Second+a.headStart(view)) && !a.establish(ctx, view, *view.Self.Pledge) {
		// Members may hold rival pledges, which only a later epoch replaces.
		answered := a.Caller.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
		if forced, err := planForce(view.Roster, nil, answered); err == nil && a.Disk.View() == view {
			a.establish(ctx, view, forced)
		}
	}
	return "every remaining member to agree to a forced removal; if one is gone for good, run it again with that name too"
}

// loss asks the members of a forced roster about their copies of the partitions that it leaves without a majority.
func (a *Agent) loss(ctx context.Context, view *disk.View, forced ring.Roster) Loss {
	survives := func(id ring.ID) bool { _, stays := ring.Find(forced.Members, id); return stays }
	loss := Loss{Names: namesOf(view.Roster.Everyone(), forced.WritesOff), Partitions: view.Charter.Partitions}
	survey := &wire.Survey{}
	for partition, replicas := range view.Table.Partitions {
		// Under a joint roster the new replicas count too: those who are gone may have finished the change.
		if replicas.Quorum(survives) && !replicas.Unanimous {
			continue
		}
		if loss.AtRisk++; slices.ContainsFunc(replicas.Old, survives) {
			survey.Partitions = append(survey.Partitions, uint32(partition))
		} else {
			loss.Lost++
		}
	}
	if len(survey.Partitions) == 0 {
		return loss
	}
	asked := a.Clock.Now()
	replies := a.Caller.Poll(ctx, view, ring.IDs(forced.Members), &wire.Request{Call: &wire.Request_Survey{Survey: survey}}, pledgeTimeout)
	oldest, dated := time.Duration(0), true
	for i := range survey.Partitions {
		var count uint64
		var ages []time.Duration
		for _, reply := range replies {
			if i >= len(reply.Copies) {
				continue
			}
			if count = max(count, reply.Copies[i].GetCount()); reply.Copies[i] != nil && reply.Copies[i].AgeMilli != nil {
				ages = append(ages, time.Duration(reply.Copies[i].GetAgeMilli())*time.Millisecond)
			}
		}
		if loss.Count, dated = loss.Count+count, dated && len(ages) > 0; dated {
			oldest = max(oldest, slices.Min(ages))
		}
	}
	if dated {
		loss.Since = asked.Add(-oldest)
	}
	return loss
}
