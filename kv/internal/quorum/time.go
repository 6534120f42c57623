package quorum

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/ring"
)

// AgreedTime returns the latest time that a majority of the members' clocks have reached, so no minority can bring it forward.
func (c *Caller) AgreedTime(ctx context.Context) (agreed time.Time, err error) {
	err = c.retry(ctx, readLimit(), func(view *disk.View, _ time.Duration) error {
		answered := c.Statuses(ctx, view, ring.IDs(view.Roster.Everyone()))
		reached := int64(math.MaxInt64)
		for _, members := range [][]ring.Member{view.Roster.Voters(), view.Roster.Members} {
			times := make([]int64, len(members)) // 0 for one that does not tell
			for i, member := range members {
				times[i] = answered[member.ID].GetUnixMilli()
			}
			slices.Sort(times)
			reached = min(reached, times[(len(times)-1)/2])
		}
		if reached <= 0 {
			return errors.New("too few members told their time")
		}
		agreed = time.UnixMilli(reached)
		return nil
	})
	return agreed, err
}

// Clocks returns the members' times in order, and how many members there are.
func (c *Caller) Clocks(ctx context.Context) (told []time.Time, members int) {
	view := c.disk.View()
	everyone := ring.IDs(view.Roster.Everyone())
	for _, status := range c.Statuses(ctx, view, everyone) {
		if status.UnixMilli != 0 {
			told = append(told, time.UnixMilli(status.UnixMilli))
		}
	}
	slices.SortFunc(told, time.Time.Compare)
	return told, len(everyone)
}
