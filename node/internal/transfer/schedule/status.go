package schedule

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

const (
	// question is not JSON, so a first-release node answers it with nothing.
	question = "backups\n"
	// overdueSlack lets a short interval outlast a slow backup. The alert rule has the same.
	overdueSlack = 10 * time.Minute
)

// answer is what a node with a plan knows.
type answer struct {
	Status   client.Backups `json:"status"`
	Sequence uint64         `json:"sequence"`
	State    []byte         `json:"state"`
}

// Answer is for kv.Config.Answer. It returns nil for a question that is not the scheduler's, and on a nil Scheduler.
func (s *Scheduler) Answer(asked []byte) []byte {
	if s == nil || string(asked) != question {
		return nil
	}
	state := s.ledger.last()
	encoded, _ := state.MarshalVT() // neither can fail
	told, _ := json.Marshal(answer{Status: s.Status(), Sequence: state.Sequence, State: encoded})
	return told
}

// ask returns the answers of the members that have a plan, by name.
func ask(ctx context.Context, store *kv.Store) map[string]answer {
	replies, _ := store.Ask(ctx, []byte(question))
	answers := map[string]answer{}
	for name, reply := range replies {
		if told := (answer{}); json.Unmarshal(reply, &told) == nil {
			answers[name] = told
		}
	}
	return answers
}

// Inspect returns the newest Status among the members, or nil if none has a plan. It needs no majority.
func Inspect(ctx context.Context, store *kv.Store) *client.Backups {
	answers := ask(ctx, store)
	var newest *answer
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		if told := answers[name]; newest == nil || told.Sequence > newest.Sequence {
			newest = &told
		}
	}
	if newest == nil {
		return nil
	}
	return &newest.Status
}

// Status is the cluster's schedule as of this node's last poll. It touches no network.
func (s *Scheduler) Status() client.Backups {
	state := s.ledger.last()
	status := client.Backups{
		To: s.plan.To.String(), EverySeconds: int64(s.plan.Every / time.Second), Keep: s.plan.Keep,
		RunningOn: state.Lease.GetNode(), Failing: state.Failures > 0,
	}
	if last := state.Last; last != nil {
		status.Last = &client.ScheduledBackup{
			File: last.File, Node: last.Node, BeganAt: time.Unix(last.Began, 0).UTC(),
			Seconds: float64(last.Milliseconds) / 1000, Bytes: last.Bytes, Links: int(last.Links),
		}
		status.Overdue = s.clock.Now().Sub(status.Last.BeganAt) > s.plan.Every+s.plan.Every/2+overdueSlack
	}
	if failure := state.Failure; failure != nil {
		status.LastFailure = &client.BackupFailure{Node: failure.Node, At: time.Unix(failure.At, 0).UTC(), Error: failure.Error}
	}
	return status
}
