package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const chart = "./helm"

// shortWaits leaves out the waits for proxies and other clusters, which these tests lack.
const shortWaits = "--set=minReadySeconds=0,settings.shutdown-delay=0s,settings.bootstrap-wait=0s"

func TestTheChartOnKubernetes(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	testcluster.Binary(t)
	control := startControlPlane(t)
	t.Run("a cluster's life", func(t *testing.T) {
		r := &release{kubelet: newKubelet(t, control, "life"), links: map[string]string{}}
		r.install()
		r.loseOne()
		r.upgrade()
		r.grow()
		r.shrink()
		r.reinstall()
	})
	t.Run("options", func(t *testing.T) { testChartOptions(t, &release{kubelet: newKubelet(t, control, "options")}) })
}

// release is the chart, installed under the name slugring.
type release struct {
	*kubelet
	secrets map[string][]byte
	links   map[string]string // destinations by short URL
}

func (r *release) helm(args ...string) *exec.Cmd {
	return helm(r.t, r.dir, append(args, "--namespace", r.namespace)...)
}

func (r *release) set(values string) *exec.Cmd {
	return r.helm("upgrade", "slugring", chart, "--reuse-values", "--set", values)
}

func expectRefusal(t *testing.T, command *exec.Cmd, want string) {
	t.Helper()
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
		t.Fatalf("want a refusal with %q from %v, and got %v:\n%s", want, command.Args, err, tail(string(output)))
	}
}

func (r *release) token() string { return string(r.secrets["admin-token"]) }

// use makes a link through each ready Pod.
func (r *release) use() {
	r.t.Helper()
	for _, name := range r.ready() {
		destination := fmt.Sprint("https://example.com/", len(r.links))
		shortURL, err := user{token: r.token()}.shorten(r.port(r.pods[name], "web"), destination)
		if err != nil {
			r.t.Fatalf("at %s: %v", name, err)
		}
		r.links[shortURL] = destination
	}
}

// expectCluster waits for one cluster of so many nodes, spread evenly over the zones, of which each serves every link.
func (r *release) expectCluster(size int) {
	r.t.Helper()
	r.waitReady(size)
	var members []string
	zones := map[string]int{}
	for _, name := range r.ready() {
		zone := r.pods[name].Metadata.Labels["topology.kubernetes.io/zone"]
		members = append(members, name+"/"+zone)
		zones[zone]++
	}
	if want := map[string]int{"a": size / 3, "b": size / 3, "c": size / 3}; !maps.Equal(zones, want) {
		r.t.Errorf("the Pods are spread as %v", members)
	}
	for _, name := range r.ready() {
		addr := r.port(r.pods[name], "web")
		waitMembers(r.t, addr, r.token(), strings.Join(members, " "))
		for shortURL, destination := range r.links {
			if err := visit(addr, shortURL, destination, nil); err != nil {
				r.t.Fatalf("at %s: %v", name, err)
			}
		}
	}
	r.use()
	if now := r.secret("slugring"); !reflect.DeepEqual(now, r.secrets) {
		r.t.Errorf("the secrets were %s, and are %s", r.secrets, now)
	}
}

func (r *release) uids() map[string]string {
	uids := map[string]string{}
	for name, p := range r.pods {
		uids[name] = p.Metadata.UID
	}
	return uids
}

func (r *release) install() {
	t := r.t
	run(t, r.helm("install", "slugring", chart, shortWaits))
	r.secrets = r.secret("slugring")
	r.expectCluster(3)
	first := r.pods["slugring-0"]
	if _, err := (user{}).shorten(r.port(first, "web"), "https://example.com/"); err == nil {
		t.Error("anyone may create links")
	}
	if _, err := (user{}).get(r.port(first, "metrics"), "/metrics"); err != nil {
		t.Error(err)
	}

	type service struct {
		Spec struct {
			ClusterIP                string
			PublishNotReadyAddresses bool
			Selector                 map[string]string
			Ports                    []struct{ TargetPort json.RawMessage }
		}
	}
	var peers, front service
	r.call(t, http.MethodGet, r.path("services/"+first.Spec.Subdomain), "", &peers)
	r.call(t, http.MethodGet, r.path("services/slugring"), "", &front)
	if peers.Spec.ClusterIP != "None" || !peers.Spec.PublishNotReadyAddresses {
		t.Errorf("a Pod that is not yet ready would have no name in DNS: %+v", peers)
	}
	if front.Spec.PublishNotReadyAddresses || string(front.Spec.Ports[0].TargetPort) != `"web"` {
		t.Errorf("visitors must reach the web port of ready Pods: %+v", front)
	}
	for _, selector := range []map[string]string{peers.Spec.Selector, front.Spec.Selector} {
		selected := maps.Clone(first.Metadata.Labels)
		if maps.Copy(selected, selector); len(selector) == 0 || !maps.Equal(selected, first.Metadata.Labels) {
			t.Errorf("%v does not select a Pod with %v", selector, first.Metadata.Labels)
		}
	}
}

// loseOne checks that neither a drain nor an upgrade stops a second node.
func (r *release) loseOne() {
	evict := func() error {
		return r.try(http.MethodPost, r.path("pods/slugring-2/eviction?dryRun=All"),
			`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "slugring-2"}}`, nil)
	}
	r.until(evict)
	r.down = []string{"slugring-0"}
	r.until(func() error {
		if err := evict(); err == nil || !strings.Contains(err.Error(), "disruption budget") {
			return errors.Join(errors.New("the budget does not keep a second Pod from being evicted"), err)
		}
		return nil
	})
	expectRefusal(r.t, r.set("settings.slug-length=8"), "slugring-0 is not ready, and this upgrade would stop slugring-1 too")
	r.use()
	r.down = nil
	r.expectCluster(3)
}

// upgrade rolls out a misspelt setting, which stops at the first Pod, and then a good one.
func (r *release) upgrade() {
	t, before := r.t, r.uids()
	roll := func(done func() error) {
		r.until(func() error {
			if ready := r.ready(); len(ready) < 2 {
				t.Fatalf("only %v is ready", ready)
			}
			r.use()
			return done()
		})
	}
	run(t, r.set("settings.base-ur=https://upgraded.test"))
	roll(func() error {
		if p := r.pods["slugring-2"]; p == nil || p.starts < 2 || !strings.Contains(logOf(t, p.process), `did you mean "--base-url"`) {
			return errors.New("slugring-2 has not twice refused the flag")
		}
		return nil
	})
	if joinOnly := r.configMap("slugring-join")["SLUGRING_JOIN_ONLY"]; joinOnly != "true" {
		t.Errorf("once the cluster exists, --join-only is %q", joinOnly)
	}

	run(t, r.helm("upgrade", "slugring", chart, shortWaits, "--set=settings.base-url=https://upgraded.test"))
	roll(func() error {
		for name, uid := range before {
			if p := r.pods[name]; p == nil || !p.ready || p.Metadata.UID == uid {
				return fmt.Errorf("%s is not upgraded", name)
			}
		}
		return nil
	})
	for name := range before {
		if shortURL := r.exec(name, "shorten", "https://example.com/"); !strings.HasPrefix(shortURL, "https://upgraded.test/") {
			t.Errorf("after its upgrade, %s made %s", name, shortURL)
		}
	}
	r.expectCluster(3)
}

// grow adds enough nodes for a founding, while no member is there to stop one and --join-only is off.
func (r *release) grow() {
	before := r.uids()
	r.down = slices.Collect(maps.Keys(before))
	r.waitReady(0)
	run(r.t, r.set("replicas=6,joinOnly=false"))
	r.until(func() error {
		for _, name := range []string{"slugring-3", "slugring-4", "slugring-5"} {
			if p := r.pods[name]; p == nil || !strings.Contains(logOf(r.t, p.process), r.port(r.pods["slugring-0"], "gossip")) {
				return fmt.Errorf("%s does not say that it waits for slugring-0", name)
			}
		}
		return nil
	})
	r.down = nil
	r.expectCluster(6)
	for name, uid := range before {
		if r.pods[name].Metadata.UID != uid {
			r.t.Errorf("adding nodes restarted %s", name)
		}
	}
}

func (r *release) shrink() {
	expectRefusal(r.t, r.set("replicas=3"), "slugring cluster remove slugring-3")
	r.exec("slugring-0", "cluster", "remove", "slugring-3", "slugring-4", "slugring-5")
	r.expectCluster(3)
	run(r.t, r.set("replicas=3"))
	r.waitPods(3)
}

func (r *release) waitPods(count int) {
	r.until(func() error {
		if len(r.pods) != count {
			return fmt.Errorf("there are %d Pods, want %d", len(r.pods), count)
		}
		return nil
	})
}

func (r *release) reinstall() {
	run(r.t, r.helm("uninstall", "slugring"))
	r.waitPods(0)
	run(r.t, r.helm("install", "slugring", chart, shortWaits))
	r.expectCluster(3)
}

// testChartOptions has the API server check the optional parts, and then runs one node that serves HTTPS.
func testChartOptions(t *testing.T, r *release) {
	r.call(t, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{
		"metadata": {"name": "servicemonitors.monitoring.coreos.com"},
		"spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"plural": "servicemonitors", "kind": "ServiceMonitor"},
			"versions": [{"name": "v1", "served": true, "storage": true,
				"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, nil)
	monitors := "/apis/monitoring.coreos.com/v1/namespaces/options/servicemonitors"
	testcluster.Eventually(t, func() error { return r.try(http.MethodGet, monitors, "", nil) })
	certificate := t.TempDir() + "/tls.pem"
	makeCertificate(t, certificate)
	r.call(t, http.MethodPost, r.path("secrets"), fmt.Sprintf(`{"metadata": {"name": "mine"},
		"stringData": {"cluster-secret": "a-cluster-secret-of-my-own", "admin-token": %q, "tls.pem": %q}}`, testcluster.AdminToken, read(t, certificate)), nil)
	r.call(t, http.MethodPost, r.path("secrets"), `{"metadata": {"name": "variables"}, "stringData": {"SLUGRING_SLUG_LENGTH": "9"}}`, nil)

	run(t, r.helm("install", "links", chart, shortWaits, "--values", "testdata/values.yaml"))
	r.waitReady(1)
	const name = "links-slugring-0"
	link, err := client.New(r.port(r.pods[name], "web"), testcluster.AdminToken).Create(context.Background(), client.Create{Destination: "ftp://example.com/"})
	if err != nil || link.ShortURL != "https://go.example.com/"+link.Slug || len(link.Slug) != 9 {
		t.Fatalf("the link is %+v, %v", link, err)
	}
	r.call(t, http.MethodGet, "/apis/networking.k8s.io/v1/namespaces/options/ingresses/links-slugring", "", nil)
	r.call(t, http.MethodGet, monitors+"/links-slugring", "", nil)
	if r.try(http.MethodGet, r.path("secrets/links-slugring"), "", nil) == nil {
		t.Error("the chart made secrets beside the existing ones")
	}

	before := r.pods[name].Metadata.UID
	run(t, r.helm("upgrade", "links", chart, "--reuse-values", "--set=ingress.enabled=false,settings.tls-cert=/tls/tls.pem,settings.tls-key=/tls/tls.pem"))
	r.until(func() error {
		if p := r.pods[name]; p == nil || !p.ready || p.Metadata.UID == before {
			return errors.New("the node does not serve HTTPS")
		}
		return nil
	})
	if err := visit(r.port(r.pods[name], "plain"), link.ShortURL, link.Destination, nil); err != nil {
		t.Error(err)
	}
}

func TestTheChartRendersWithNoClusterAndRefusesMistakes(t *testing.T) {
	testcluster.Slow(t)
	t.Parallel()
	template := func(args ...string) *exec.Cmd {
		return helm(t, t.TempDir(), append([]string{"template", "slugring", chart}, args...)...)
	}
	if manifests := run(t, template()); !strings.Contains(manifests, `SLUGRING_JOIN_ONLY: "false"`) {
		t.Errorf("with the default values, no cluster could be founded:\n%s", manifests)
	}
	if manifests := run(t, template("--set=settings.base-url=https://a.test/$(HOME),settings.log-format=null")); !strings.Contains(manifests, "a.test/$$(HOME)") || strings.Contains(manifests, "log-format") {
		t.Errorf("a setting must stay text, and null must drop one:\n%s", manifests)
	}
	for values, want := range map[string]string{
		"replicaCount=5":                "replicaCount",
		"settings.admin-token=open":     "use existingSecret",
		"settings.oidc-client-secret=x": "envFrom",
		"settings.join=elsewhere":       "the chart sets this flag itself",
		"ingress.enabled=true":          "ingress.hosts needs a host",
		"ingress.enabled=true,ingress.hosts={a.test},settings.acme-email=a@a.test": "an ingress ends TLS itself",
	} {
		expectRefusal(t, template("--set", values), want)
	}
}
