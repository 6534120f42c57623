package store

import (
	"fmt"
	"strings"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

// RequireLevel refuses to store what needs a higher level than the cluster's, and names the nodes that hold it back.
// what is the subject of the sentence, such as "a password".
func RequireLevel(cluster *kv.Store, level int, what string) error {
	current := cluster.Level()
	if current >= level {
		return nil
	}
	var reasons []string
	for _, holdout := range cluster.Holdouts() {
		reasons = append(reasons, holdout.Name+" "+holdout.Reason)
	}
	next := "it is about to rise, so try again"
	if len(reasons) > 0 {
		next = fmt.Sprintf("it rises once every node is upgraded and up, but %s", strings.Join(reasons, ", "))
	}
	return refusal.New(refusal.Conflict, "%s needs level %d, and the cluster is at level %d; %s", what, level, current, next).
		WithCode(code.LevelTooLow).WithValues(code.Values{Value: strings.Join(reasons, ", ")})
}
