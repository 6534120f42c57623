package ring

import (
	"errors"
	"fmt"
	"strings"
)

// ErrOtherCluster is why Join refuses a node that belongs to another cluster.
var ErrOtherCluster = errors.New("it belongs to another cluster")

// explainJoin names the cause of a failed join. memberlist flattens its causes
// to text, so that is all there is to go by.
func explainJoin(err error) error {
	text := strings.Join(strings.Fields(err.Error()), " ")
	if _, clusters, found := strings.Cut(text, ErrOtherCluster.Error()); found {
		return fmt.Errorf("%w%s", ErrOtherCluster, clusters)
	}
	if strings.Contains(text, "decrypt") || strings.Contains(text, "ncryption") {
		return errors.New("it has a different --cluster-secret")
	}
	if _, cause, found := strings.Cut(text, "dial tcp "); found {
		return errors.New(cause)
	}
	return fmt.Errorf("it is not a gossip port, or has a different --cluster-secret (%s)", text)
}
