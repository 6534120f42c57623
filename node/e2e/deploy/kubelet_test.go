package deploy_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

type pod struct {
	Metadata struct {
		Name, UID, DeletionTimestamp string
		Labels                       map[string]string
	}
	Spec struct {
		NodeName, Hostname, Subdomain string
		Containers                    []podContainer
		Volumes                       []struct {
			Name                  string
			Secret                struct{ SecretName string }
			PersistentVolumeClaim struct{ ClaimName string }
		}
	}
}

type podContainer struct {
	Args    []string
	EnvFrom []struct{ ConfigMapRef, SecretRef struct{ Name string } }
	Env     []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	Ports                                       []containerPort
	VolumeMounts                                []struct{ Name, MountPath string }
	StartupProbe, LivenessProbe, ReadinessProbe probe
}

type containerPort struct {
	Name          string
	ContainerPort int
}

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string }
}

// podProcess is a Pod as the kubelet runs it.
type podProcess struct {
	pod
	host        string // its name in DNS
	environment []string
	args        []string
	process     *exec.Cmd
	exited      chan struct{}
	started     time.Time
	starts      int
	ready       bool
	stopping    bool
}

// kubelet runs one namespace's Pods as local processes, and reports their state. It works only while the test is in until.
type kubelet struct {
	loopback
	*controlPlane
	namespace, volumes string
	image              image
	pods               map[string]*podProcess
	down               []string // Pods whose machine has failed
}

// newKubelet makes a namespace that admits only Pods that meet the restricted profile.
func newKubelet(t *testing.T, c *controlPlane, namespace string) *kubelet {
	t.Helper()
	c.call(t, http.MethodPost, "/api/v1/namespaces",
		fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, namespace), nil)
	return &kubelet{
		loopback: loopback{t, map[string]string{}}, controlPlane: c,
		namespace: namespace, volumes: t.TempDir(), image: readImage(t), pods: map[string]*podProcess{},
	}
}

func (k *kubelet) path(resource string) string {
	return "/api/v1/namespaces/" + k.namespace + "/" + resource
}

func (k *kubelet) secret(name string) map[string][]byte {
	var secret struct{ Data map[string][]byte }
	k.call(k.t, http.MethodGet, k.path("secrets/"+name), "", &secret)
	return secret.Data
}

func (k *kubelet) configMap(name string) map[string]string {
	var configMap struct{ Data map[string]string }
	k.call(k.t, http.MethodGet, k.path("configmaps/"+name), "", &configMap)
	return configMap.Data
}

func (k *kubelet) until(check func() error) {
	k.t.Helper()
	pace := time.Tick(200 * time.Millisecond)
	testcluster.Within(k.t, 3*time.Minute, func() error {
		<-pace
		var list struct{ Items []pod }
		k.call(k.t, http.MethodGet, k.path("pods"), "", &list)
		for _, listed := range list.Items {
			if listed.Spec.NodeName != "" {
				k.sync(listed)
			}
		}
		return check()
	})
}

// ready names the Pods that a Service would send requests to.
func (k *kubelet) ready() (names []string) {
	for name, p := range k.pods {
		if p.ready {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (k *kubelet) waitReady(count int) {
	k.t.Helper()
	k.until(func() error {
		if ready := k.ready(); len(ready) != count {
			return fmt.Errorf("of %d Pods, %v are ready; want %d", len(k.pods), ready, count)
		}
		return nil
	})
}

func (k *kubelet) sync(listed pod) {
	name := listed.Metadata.Name
	p := k.pods[name]
	if p == nil {
		p = k.prepare(listed)
		k.pods[name] = p
	}
	deleted, down := listed.Metadata.DeletionTimestamp != "", slices.Contains(k.down, name)
	switch running := p.running(); {
	case running && down:
		_ = p.process.Process.Kill() // it may have just ended
		<-p.exited
	case running && deleted && !p.stopping:
		p.stopping = true
		_ = p.process.Process.Signal(syscall.SIGTERM) // likewise
	case !running && deleted:
		delete(k.pods, name)
		k.call(k.t, http.MethodDelete, k.path("pods/"+name), `{"gracePeriodSeconds": 0}`, nil)
		return
	case !running && !down && time.Since(p.started) > time.Duration(p.starts)*time.Second:
		k.start(p)
	}
	container := p.Spec.Containers[0]
	ready := !deleted && k.passes(p, container.StartupProbe) && k.passes(p, container.LivenessProbe) && k.passes(p, container.ReadinessProbe)
	if ready != p.ready {
		p.ready = ready
		k.call(k.t, http.MethodPatch, k.path("pods/"+name+"/status"), fmt.Sprintf(
			`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q, "lastTransitionTime": %q}]}}`,
			map[bool]string{true: "True", false: "False"}[ready], time.Now().Format(time.RFC3339)), nil)
	}
}

// prepare mounts a Pod's volumes, and moves the paths and addresses in its command to this machine's.
func (k *kubelet) prepare(listed pod) *podProcess {
	p := &podProcess{pod: listed, host: fmt.Sprintf("%s.%s.%s.svc", listed.Spec.Hostname, listed.Spec.Subdomain, k.namespace)}
	container := p.Spec.Containers[0]
	dirs := map[string]string{}
	for _, volume := range p.Spec.Volumes {
		dirs[volume.Name] = k.t.TempDir()
		if claim := volume.PersistentVolumeClaim.ClaimName; claim != "" {
			dirs[volume.Name] = k.volumes + "/" + claim
			write(k.t, dirs[volume.Name]+"/lost+found/.keep", "")
		}
		if name := volume.Secret.SecretName; name != "" {
			for key, value := range k.secret(name) {
				write(k.t, dirs[volume.Name]+"/"+key, string(value))
			}
		}
	}
	address := regexp.MustCompile(`[\w.-]*:(8079|8080|794\d)\b`)
	move := func(setting string) string {
		for _, mount := range container.VolumeMounts {
			if before, inside, found := strings.Cut(setting, "="+mount.MountPath+"/"); found {
				return before + "=" + dirs[mount.Name] + "/" + inside
			}
		}
		return address.ReplaceAllStringFunc(setting, func(hostPort string) string {
			if hostPort[0] == ':' {
				hostPort = p.host + hostPort
			}
			return k.addr(hostPort)
		})
	}

	variables := slices.Clone(k.image.environment)
	for _, source := range container.EnvFrom {
		if name := source.SecretRef.Name; name != "" {
			for key, value := range k.secret(name) {
				variables = append(variables, key+"="+string(value))
			}
			continue
		}
		for key, value := range k.configMap(source.ConfigMapRef.Name) {
			variables = append(variables, key+"="+value)
		}
	}
	fields := map[string]string{"metadata.name": p.Metadata.Name, "status.podIP": "127.0.0.1"}
	for label, value := range p.Metadata.Labels {
		fields["metadata.labels['"+label+"']"] = value
	}
	for _, variable := range container.Env {
		variables = append(variables, variable.Name+"="+variable.Value+fields[variable.ValueFrom.FieldRef.FieldPath])
	}
	for _, variable := range variables {
		p.environment = append(p.environment, move(variable))
	}
	for _, arg := range container.Args {
		p.args = append(p.args, move(arg))
	}
	return p
}

func (k *kubelet) start(p *podProcess) {
	process, exited := exec.Command(testcluster.Binary(k.t), p.args...), make(chan struct{})
	process.Env = p.environment
	launch(k.t, process, func() { <-exited })
	go func() {
		defer close(exited)
		_ = process.Wait() // a Pod restarts whatever the status
	}()
	p.process, p.exited, p.started = process, exited, time.Now()
	p.starts++
}

func (p *podProcess) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.process != nil
	}
}

// port returns the address of a Pod's named port.
func (k *kubelet) port(p *podProcess, name string) string {
	ports := p.Spec.Containers[0].Ports
	i := slices.IndexFunc(ports, func(port containerPort) bool { return port.Name == name })
	if i < 0 {
		k.t.Fatalf("%s has no port named %s", p.Metadata.Name, name)
	}
	return k.addr(fmt.Sprint(p.host, ":", ports[i].ContainerPort))
}

// passes makes a probe. A real kubelet does not check certificates either.
func (k *kubelet) passes(p *podProcess, check probe) bool {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, Timeout: time.Minute}
	response, err := client.Get(check.HTTPGet.Scheme + "://" + k.port(p, check.HTTPGet.Port) + check.HTTPGet.Path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// exec is `kubectl exec POD -- slugring …`.
func (k *kubelet) exec(name string, args ...string) string {
	k.t.Helper()
	command := exec.Command(testcluster.Binary(k.t), args...)
	command.Env = append(slices.Clone(k.pods[name].environment), "SLUGRING_URL=http://"+k.port(k.pods[name], "web"))
	return run(k.t, command)
}
