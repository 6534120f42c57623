package deploy_test

import (
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// Each step is the content of --cluster-secret-file for one rolling restart.
func TestTheClusterSecretChangesWithoutDowntime(t *testing.T) {
	t.Parallel()
	cluster := testcluster.Start(t, 3)
	old, next := cluster.Secret, "new-"+cluster.Secret
	admin := user{token: testcluster.AdminToken}
	addrOf := func(index int) string { return strings.TrimPrefix(cluster.Nodes[index%3].URL, "http://") }

	for _, secrets := range []string{old + "\n" + next, next + "\n" + old, next} {
		file := write(t, t.TempDir()+"/secrets", secrets+"\n")
		for index, node := range cluster.Nodes {
			// The two nodes that stay up are a majority only if they understand each other.
			admin.underLoad(t, addrOf(index+1), func() {
				node.Stop()
				if err := admin.roundTrip("https://example.com/", addrOf(index+2), addrOf(index+1)); err != nil {
					t.Errorf("with %s down on the way to %q: %v", node.Name, secrets, err)
				}
				node.Flags = append(node.Flags, "--cluster-secret=", "--cluster-secret-file", file)
				node.Start()
			})
		}
	}
	cluster.WaitStable()

	left := cluster.Nodes[0]
	left.Stop()
	left.Flags = append(left.Flags, "--cluster-secret-file", write(t, t.TempDir()+"/secrets", old))
	left.Start()
	if _, err := admin.shorten(addrOf(0), "https://example.com/"); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("a node that has only the old secret wrote to the cluster: %v", err)
	}
}
