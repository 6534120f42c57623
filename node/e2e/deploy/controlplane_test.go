package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

const kubeToken = "the-control-planes-admin"

// controlPlane is a real API server, controller manager and scheduler on loopback.
type controlPlane struct {
	dir, url string
	client   *http.Client
}

// startControlPlane registers two machines and three volumes in each of the zones a, b and c. Nothing runs on the machines.
func startControlPlane(t *testing.T) *controlPlane {
	t.Helper()
	c := &controlPlane{dir: t.TempDir()}
	program := func(name string, args ...string) *exec.Cmd {
		command := exec.Command(testcluster.Need(t, name), args...)
		command.Dir, command.Env = c.dir, []string{"HOME=" + c.dir}
		return command
	}
	etcd, peer, api := "http://"+testcluster.FreeAddr(t), "http://"+testcluster.FreeAddr(t), testcluster.FreeAddr(t)
	_, port, _ := net.SplitHostPort(api)
	c.url = "https://" + api
	run(t, program("openssl", "genrsa", "-out", "accounts.key", "2048"))
	write(t, c.dir+"/tokens.csv", kubeToken+",admin,1,system:masters\n")
	write(t, c.dir+"/kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": "certs/apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, c.url, kubeToken))

	start(t, program("etcd", "--data-dir=etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer))
	start(t, program("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--cert-dir=certs", "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer="+c.url, "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--disable-admission-plugins=TaintNodesByCondition",
		"--feature-gates=PodTopologyLabelsAdmission=true")) // the default from 1.35 on
	testcluster.Eventually(t, func() error {
		certificate, err := os.ReadFile(c.dir + "/certs/apiserver.crt")
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(certificate) {
			return fmt.Errorf("the API server has no certificate: %w", err)
		}
		c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		return nil
	})
	testcluster.Eventually(t, func() error { return c.try(http.MethodGet, "/readyz", "", nil) })
	shared := []string{"--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"}
	start(t, program("kube-controller-manager", append(shared, "--controllers=statefulset,disruption,persistentvolume-binder,garbagecollector")...))
	start(t, program("kube-scheduler", shared...))

	for i := range 6 {
		c.call(t, http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`{
			"metadata": {"name": "machine%d", "labels": {"kubernetes.io/hostname": "machine%[1]d", "topology.kubernetes.io/zone": "%c"}},
			"status": {"capacity": {"cpu": "8", "memory": "32Gi", "pods": "100"}}}`, i, 'a'+i/2), nil)
	}
	c.call(t, http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses", `{
		"metadata": {"name": "zonal", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
		"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}`, nil)
	for i := range 9 {
		c.call(t, http.MethodPost, "/api/v1/persistentvolumes", fmt.Sprintf(`{"metadata": {"name": "volume%d"}, "spec": {
			"storageClassName": "zonal", "capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": "/unused"},
			"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
				{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["%c"]}]}]}}}}`, i, 'a'+i/3), nil)
	}
	return c
}

func (c *controlPlane) try(method, path, body string, result any) error {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+kubeToken)
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %d %s", method, path, response.StatusCode, text)
	}
	if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(text, result)
}

func (c *controlPlane) call(t *testing.T, method, path, body string, result any) {
	t.Helper()
	if err := c.try(method, path, body, result); err != nil {
		t.Fatal(err)
	}
}

// helm returns a command that knows no Kubernetes cluster but the one in dir, if there is one.
func helm(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(testcluster.Need(t, "helm"), args...)
	command.Env = []string{"HOME=" + dir, "KUBECONFIG=" + dir + "/kubeconfig"}
	return command
}
