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
	// A node with another secret always answers, with an error under its own key. Silence never means that.
	if strings.Contains(text, "decrypt") {
		return errors.New("it has a different --cluster-secret")
	}
	if _, cause, found := strings.Cut(text, "dial tcp "); found {
		return errors.New(cause)
	}
	if strings.Contains(text, "i/o timeout") {
		return fmt.Errorf("it took the connection and said nothing for %v: it is paused or overloaded, or that is not a gossip port", joinTimeout)
	}
	// Without the connection's ports, which change, the same failure reads the same and is logged once.
	return fmt.Errorf("it is stopping, or that is not a gossip port (%s)", text[strings.LastIndex(text, ": ")+2:])
}
