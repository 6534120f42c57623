package scale_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var cutFor = flag.Duration("partition", 0, "cut five nodes 2 | 3 for this long; needs root, iproute2 and nftables")

// binaryVariable tells the test that it runs in namespaces of its own, and where slugring is.
const binaryVariable = "SCALETEST_BINARY"

func hostOf(node int) string { return fmt.Sprint("10.77.0.", node+1) }
func urlOf(node int) string  { return "http://" + hostOf(node) + ":8080" }

func TestARealPartition(t *testing.T) {
	if *cutFor == 0 {
		t.Skip("needs root, iproute2 and nftables: pass -partition 60s")
	}
	if os.Getenv(binaryVariable) == "" {
		// All that it makes is inside these namespaces, and ends with them.
		mustRun(t, "env", binaryVariable+"="+testcluster.Binary(t), "unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc",
			os.Args[0], "-test.run=^TestARealPartition$", "-test.v", "-test.timeout=8m", "-partition="+cutFor.String())
		return
	}
	admins := startInNamespaces(t)
	var links []client.Link
	for i := range 200 {
		link, err := admins[i%5].Create(t.Context(), client.Create{Destination: fmt.Sprint("https://example.com/", i)})
		if err != nil {
			t.Fatal(err)
		}
		links = append(links, link)
	}
	before := awaitCopies(t, admins[0], len(links))
	limited := newLimitedLinks(t, admins[0])
	beforeCut := limited.visit(t, 1)

	for node := range 2 {
		mustRun(t, "ip", "netns", "exec", fmt.Sprint("node", node), "nft", "add table ip cut;",
			"add chain ip cut in { type filter hook input priority 0; }; add rule ip cut in ip saddr 10.77.0.3-10.77.0.5 drop;",
			"add chain ip cut out { type filter hook output priority 0; }; add rule ip cut out ip daddr 10.77.0.3-10.77.0.5 drop")
	}
	var granted []client.Link
	var visitors sync.WaitGroup
	end := time.Now().Add(*cutFor)
	for node := range 5 {
		visitors.Go(func() { visitWhileCut(t, node, links, int(before.Nodes[node].Links), end) })
	}
	visitors.Go(func() {
		if limited.visit(t, 9) == beforeCut {
			t.Error("neither side granted a visit")
		}
	})
	for round := 0; time.Now().Before(end); round++ {
		granted = append(granted, raceAcrossTheCut(t, admins, round)...)
	}
	visitors.Wait()

	for node := range 2 {
		mustRun(t, "ip", "netns", "exec", fmt.Sprint("node", node), "nft", "delete table ip cut")
	}
	healed := time.Now()
	testcluster.Within(t, 30*time.Second, func() error { return whole(t, admins) })
	t.Logf("whole %v after healing; %d slugs were granted during the cut", time.Since(healed).Round(time.Millisecond), len(granted))
	for node := range 5 {
		for _, link := range append(links, granted...) {
			wantRedirect(t, urlOf(node), link)
		}
	}
	t.Logf("the limited links gave %d of their %d redirects", limited.visit(t, 9), len(limited.granted)*visitLimit)
	if len(granted) == 0 {
		t.Error("neither side could create")
	}
}

// visitWhileCut wants at least as many redirects as the node holds links, and 503 for the rest.
func visitWhileCut(t *testing.T, node int, links []client.Link, held int, end time.Time) {
	for ; time.Now().Before(end); time.Sleep(2 * time.Second) {
		statuses := make([]int, len(links))
		testcluster.Parallel(len(links), 50, func(i int) {
			status, location, err := visit(urlOf(node), links[i].Slug)
			if statuses[i] = status; status != http.StatusServiceUnavailable && location != links[i].Destination {
				t.Errorf("node %d: %d to %q, %v for %s", node, status, location, err, links[i].Slug)
			}
		})
		redirected := 0
		for _, status := range statuses {
			if status == http.StatusFound {
				redirected++
			}
		}
		if redirected < held {
			t.Errorf("node %d holds %d links and redirects %d", node, held, redirected)
		}
	}
}

// raceAcrossTheCut asks every node for one slug, and returns the link if one granted it.
func raceAcrossTheCut(t *testing.T, admins []*client.Client, round int) (granted []client.Link) {
	var mu sync.Mutex
	testcluster.Parallel(len(admins), len(admins), func(node int) {
		link, err := admins[node].Create(t.Context(), client.Create{Slug: fmt.Sprint("race-", round), Destination: fmt.Sprint("https://example.com/by/", node)})
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			granted = append(granted, link)
		} else if !client.HasStatus(err, http.StatusConflict) && !client.HasStatus(err, http.StatusServiceUnavailable) {
			t.Errorf("node %d: %v", node, err)
		}
	})
	if len(granted) > 1 {
		t.Errorf("one slug was granted twice: %+v", granted)
	}
	time.Sleep(100 * time.Millisecond) // the racers' pace
	return granted
}

func whole(t *testing.T, admins []*client.Client) error {
	for node, admin := range admins {
		status, err := admin.Cluster(t.Context())
		if err != nil {
			return fmt.Errorf("node %d: %w", node, err)
		}
		alive := 0
		for _, member := range status.Nodes {
			if member.Alive {
				alive++
			}
		}
		if alive != len(admins) {
			return fmt.Errorf("node %d sees %d alive", node, alive)
		}
	}
	return nil
}

func startInNamespaces(t *testing.T) (admins []*client.Client) {
	mustRun(t, "sh", "-ec", "mkdir -p /run/netns; mount -t tmpfs none /run/netns; ip link add switch type bridge; ip addr add 10.77.0.254/24 dev switch; ip link set switch up")
	secret := rand.Text()
	for node := range 5 {
		name := fmt.Sprint("node", node)
		mustRun(t, "sh", "-ec", `ip netns add $0; ip link add $0 type veth peer name eth0 netns $0; ip link set $0 master switch up
			ip -n $0 addr add $1/24 dev eth0; ip -n $0 link set eth0 up; ip -n $0 link set lo up`, name, hostOf(node))
		serve := exec.Command("ip", "netns", "exec", name, os.Getenv(binaryVariable), "serve", "--name", name, "--data-dir", t.TempDir(),
			"--listen", ":8080", "--cluster-secret", secret, "--admin-token", testcluster.AdminToken, "--join", hostOf(0), "--bootstrap-expect=5")
		var log strings.Builder
		serve.Stderr = &log
		if err := serve.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_, _ = serve.Process.Kill(), serve.Wait() // "killed" is how it should end
			if t.Failed() {
				t.Log(log.String())
			}
		})
		admins = append(admins, client.New(urlOf(node), testcluster.AdminToken))
	}
	testcluster.Eventually(t, func() error { return whole(t, admins) })
	return admins
}

func mustRun(t *testing.T, command ...string) {
	t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if len(output) > 0 {
		t.Logf("%s", output)
	}
	if err != nil {
		t.Fatalf("%v: %v", command, err)
	}
}
