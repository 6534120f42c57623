package scale_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var regionsApart = flag.Duration("regions", 0, "run nine nodes in three regions with this round-trip time; needs root and iproute2")

const regions = 3

// Node n is in region n%3. Its peers reach it at 10.78.REGION.1, with the delay, and its users at 10.79.REGION.1.
func regionURL(node int) string { return fmt.Sprintf("http://10.79.%d.1:%d", node%regions, 8080+node) }

func TestNineNodesInThreeRegions(t *testing.T) {
	roundTrip := *regionsApart
	if roundTrip == 0 {
		t.Skip("needs root and iproute2: pass -regions 150ms")
	}
	if os.Getenv(binaryVariable) == "" {
		// All that it makes is inside these namespaces, and ends with them.
		mustRun(t, "env", binaryVariable+"="+testcluster.Binary(t), "unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc",
			os.Args[0], "-test.run=^TestNineNodesInThreeRegions$", "-test.v", "-test.timeout=8m", "-regions="+roundTrip.String())
		return
	}
	var lastRegionLost atomic.Bool
	connectRegions(t, roundTrip/2, &lastRegionLost)
	secret := rand.Text()
	var admins []*client.Client
	for node := range 9 {
		admins = append(admins, startInRegion(t, node, secret))
	}
	awaitUpToDate(t, admins)

	// measure wants the median of some requests to take that many round trips between regions, unless that is negative.
	const count = 180
	measure := func(what string, crossings int, request func(i int)) {
		took := make([]time.Duration, count)
		testcluster.Parallel(count, 9, func(i int) {
			start := time.Now()
			request(i)
			took[i] = time.Since(start)
		})
		slices.Sort(took)
		t.Logf("%-42s p50 %9v, p99 %9v", what, took[count/2].Round(10*time.Microsecond), took[count*99/100].Round(10*time.Microsecond))
		if got := int(took[count/2] / roundTrip); crossings >= 0 && got != crossings {
			t.Errorf("%s takes %d round trips; want %d", what, got, crossings)
		}
	}
	create := func(node int, slug string) (link client.Link) { // with no Idempotency-Key, which Client.Create adds
		err := admins[node].Call(t.Context(), http.MethodPost, "/api/v1/links", client.Create{Slug: slug, Destination: "https://example.com/" + rand.Text()}, &link)
		if err != nil {
			t.Errorf("node %d: %v", node, err)
		}
		return link
	}
	generated, custom := make([]client.Link, count), make([]client.Link, count)
	measure("a create with a generated slug", 1, func(i int) { generated[i] = create(i%9, "") })
	measure("a create with a custom slug", -1, func(i int) { custom[i] = create(i%9, fmt.Sprint("custom-", i)) })
	measure("a generated create with an Idempotency-Key", -1, func(i int) {
		if _, err := admins[i%9].Create(t.Context(), client.Create{Destination: "https://example.com/" + rand.Text()}); err != nil {
			t.Error(err)
		}
	})
	awaitCopies(t, admins[0], 3*count)
	measure("a first redirect, in another region", 0, func(i int) { wantRedirect(t, regionURL((i+1)%9), generated[i]) })
	measure("a cached redirect", 0, func(i int) { wantRedirect(t, regionURL((i+1)%9), generated[i]) })
	measure("an unknown slug", 1, func(i int) { _, _, _ = visit(regionURL(i%9), fmt.Sprint("unknown", i)) }) // only its time counts here
	measure("a list of 50 links", 1, func(i int) {
		if _, err := admins[i%9].List(t.Context(), client.ListQuery{Limit: 50}); err != nil {
			t.Error(err)
		}
	})

	began := time.Now()
	admins = append(admins, startInRegion(t, 9, secret))
	awaitUpToDate(t, admins)
	t.Logf("a tenth node joined in %v", time.Since(began).Round(100*time.Millisecond))
	awaitCopies(t, admins[9], 3*count)

	// Reads go on from the instant of the loss until gossip has noticed it, and the copies' trust has had time to end.
	lastRegionLost.Store(true)
	left, links := []int{0, 1, 3, 4, 6, 7, 9}, slices.Concat(generated, custom)
	for round, end := 0, time.Now().Add(20*time.Second); time.Now().Before(end) && !t.Failed(); round++ {
		testcluster.Parallel(len(links), 36, func(i int) {
			node := left[(i+round)%len(left)]
			wantRedirect(t, regionURL(node), links[i])
			if _, err := admins[node].Link(t.Context(), links[i].Slug); err != nil {
				t.Errorf("node %d: %v", node, err)
			}
		})
		if _, err := admins[left[round%len(left)]].List(t.Context(), client.ListQuery{Limit: 50}); err != nil {
			t.Error(err)
		}
	}
	measure("a generated create, with a region lost", 1, func(i int) { generated[i] = create(left[i%len(left)], "") })
}

func awaitUpToDate(t *testing.T, admins []*client.Client) {
	testcluster.Within(t, 3*time.Minute, func() error {
		status, err := admins[len(admins)-1].Cluster(t.Context())
		behind := func(node client.Node) bool { return !node.Alive || node.CatchingUp }
		if err == nil && (!status.Stable || len(status.Nodes) != len(admins) || slices.ContainsFunc(status.Nodes, behind)) {
			err = fmt.Errorf("%+v", status)
		}
		return err
	})
	testcluster.Eventually(t, func() error { return whole(t, admins) })
}

func startInRegion(t *testing.T, node int, secret string) *client.Client {
	region := node % regions
	serve := exec.Command("ip", "netns", "exec", fmt.Sprint("region", region), os.Getenv(binaryVariable), "serve",
		"--name", fmt.Sprint("node", node), "--zone", fmt.Sprint("region", region), "--data-dir", t.TempDir(), "--listen", fmt.Sprint(":", 8080+node),
		"--gossip-listen", fmt.Sprint(":", 7000+node), "--peer-listen", fmt.Sprint(":", 7100+node), "--advertise", fmt.Sprintf("10.78.%d.1", region),
		"--cluster-secret", secret, "--admin-token", testcluster.AdminToken, "--join=10.78.0.1:7000", "--bootstrap-expect=9", "--bootstrap-wait=0s")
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
	return client.New(regionURL(node), testcluster.AdminToken)
}

// connectRegions makes a network namespace for each region, and carries their packets through
// TUN devices with a delay. That needs no netem, which the kernels of many containers lack.
func connectRegions(t *testing.T, delay time.Duration, lastRegionLost *atomic.Bool) {
	mustRun(t, "sh", "-ec", "mkdir -p /run/netns; mount -t tmpfs none /run/netns")
	var devices [regions]*os.File
	for region := range regions {
		devices[region] = openTUN(t, fmt.Sprint("wan", region))
		mustRun(t, "sh", "-ec", `ip netns add region$0; ip -n region$0 link set lo up
			ip link set wan$0 netns region$0; ip -n region$0 addr add 10.78.$0.1/16 dev wan$0; ip -n region$0 link set wan$0 up
			ip link add users$0 type veth peer name eth0 netns region$0; ip addr add 10.79.$0.2/24 dev users$0; ip link set users$0 up
			ip -n region$0 addr add 10.79.$0.1/24 dev eth0; ip -n region$0 link set eth0 up`, fmt.Sprint(region))
	}
	type packet struct {
		due  time.Time
		data []byte
	}
	for from, device := range devices {
		inFlight := make(chan packet, 1<<14)
		go func() {
			defer close(inFlight)
			for {
				data := make([]byte, 1500)
				size, err := device.Read(data)
				if err != nil {
					return
				}
				inFlight <- packet{time.Now().Add(delay), data[:size]}
			}
		}()
		go func() {
			for p := range inFlight {
				time.Sleep(time.Until(p.due))
				if isIPv4 := len(p.data) >= 20 && p.data[0]>>4 == 4; !isIPv4 {
					continue
				}
				to := int(p.data[18]) // the third byte of the destination
				if cut := lastRegionLost.Load() && max(from, to) == regions-1; to < regions && !cut {
					_, _ = devices[to].Write(p.data) // a network may lose packets
				}
			}
		}()
	}
}

func openTUN(t *testing.T, name string) *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	request, err := unix.NewIfreq(name)
	if err != nil {
		t.Fatal(err)
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		t.Fatal(err)
	}
	device := os.NewFile(uintptr(fd), name)
	t.Cleanup(func() { device.Close() })
	return device
}
