package backups_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/transfer/storage"
)

const keyID, secretKey = "test-key", "test-secret-key"

// s3 is a MinIO server behind a proxy, which can take the requests of a bucket aside.
type s3 struct {
	disk   smallDisk
	client *minio.Client
	proxy  http.Handler
	faults sync.Map // an http.HandlerFunc, by bucket
}

func startS3(t *testing.T) *s3 {
	testcluster.Slow(t)
	program, addr := testcluster.Need(t, "minio"), testcluster.FreeAddr(t)
	s := &s3{disk: onSmallDisk(t, "256m", `exec "$PROGRAM" server --quiet --address `+addr+` "$0"`, "PROGRAM="+program,
		"MINIO_ROOT_USER="+keyID, "MINIO_ROOT_PASSWORD="+secretKey, "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off")}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	s.proxy, proxy.ErrorLog = proxy, log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault, found := s.faults.Load(strings.Split(r.URL.Path, "/")[1]); found {
			fault.(http.HandlerFunc)(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	t.Setenv("AWS_ENDPOINT_URL", front.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", keyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secretKey+"\n")
	var err error
	s.client, err = minio.New(addr, &minio.Options{Creds: credentials.NewStaticV4(keyID, secretKey, "")})
	must(t, err)
	testcluster.Eventually(t, func() error {
		_, err := s.client.ListBuckets(t.Context())
		return err
	})
	return s
}

// bucket makes one, and returns a prefix in it.
func (s *s3) bucket(t *testing.T, name string) string {
	must(t, s.client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{}))
	return "s3://" + name + "/our links"
}

// divert gives the requests that match to handle, until mend is called.
func (s *s3) divert(bucket string, matches func(*http.Request) bool, handle http.HandlerFunc) (mend func()) {
	s.faults.Store(bucket, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if matches(r) {
			handle(w, r)
		} else {
			s.proxy.ServeHTTP(w, r)
		}
	}))
	return func() { s.faults.Delete(bucket) }
}

// unsigned has MinIO itself refuse a request.
func (s *s3) unsigned(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("Authorization")
	s.proxy.ServeHTTP(w, r)
}

func method(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == name }
}

func TestS3(t *testing.T) {
	s := startS3(t)
	t.Run("credentials", s.credentials)
	t.Run("together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"nodes die": s.nodesDie, "refused": s.refused, "damaged": s.damaged, "large": s.large, "by hand": s.byHand, "stopped": s.stopped,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
		}
	})
	t.Run("full", s.full)
}

func (s *s3) nodesDie(t *testing.T) {
	to := s.bucket(t, "die")
	cluster := testcluster.StartProcesses(t, 3, "--backup-to", to+"/", "--backup-every=1s", "--backup-keep=3")
	// kill returns a node that is left.
	kill := func(name string) *testcluster.Node {
		i := slices.IndexFunc(cluster.Nodes, func(node *testcluster.Node) bool { return node.Name == name })
		cluster.Nodes[i].Kill()
		return cluster.Nodes[(i+1)%3]
	}
	addLinks(cluster.Nodes[0], 0, 5)
	await(t, cluster.Nodes[0], holds(5))

	// The upload of the next backup hangs, and its node dies holding the lease.
	var uploads atomic.Int32
	mend := s.divert("die", method(http.MethodPut), func(_ http.ResponseWriter, r *http.Request) {
		uploads.Add(1)
		_, _ = io.Copy(io.Discard, r.Body) // only then is the caller's end noticed
		<-r.Context().Done()
	})
	await(t, cluster.Nodes[0], func(client.Backups) bool { return uploads.Load() > 0 })
	hung := await(t, cluster.Nodes[0], func(b client.Backups) bool { return b.RunningOn != "" })
	if uploads.Load() != 1 {
		t.Errorf("%d nodes upload at once", uploads.Load())
	}
	survivor := kill(hung.RunningOn)
	mend()
	addLinks(survivor, 5, 6)
	after := await(t, survivor, holds(6))
	if failure := after.LastFailure; failure == nil || failure.Node != hung.RunningOn || !strings.Contains(failure.Error, "died") {
		t.Errorf("the last failure is %+v, want the death of %s", failure, hung.RunningOn)
	}

	cluster.Restart()
	last := await(t, survivor, func(b client.Backups) bool { return b.RunningOn == "" }).Last
	survivor = kill(last.Node)
	addLinks(survivor, 6, 7)
	if next := await(t, survivor, holds(7)).Last; next.Node == last.Node {
		t.Errorf("%+v is of a dead node", next)
	}
	awaitKept(t, to, 3)
	for _, node := range cluster.Nodes {
		if node.Running() {
			node.Kill()
		}
	}
	newest := stored(t, to)[0]
	for _, prefix := range []string{to, to + "/", "S3://die//our links"} {
		expect(t, slugring(t, 1, "restore", "--dry-run", prefix), "name one of its backups", newest)
	}
	expectRestored(t, newest, 7)
}

// lone starts one node, and waits until it has its two backups.
func (s *s3) lone(t *testing.T, bucket string) (_ *testcluster.Node, to string) {
	to = s.bucket(t, bucket)
	node := testcluster.Start(t, 1, "--backup-to", to, "--backup-every=1s", "--backup-keep=2").Nodes[0]
	addLinks(node, 0, 3)
	awaitKept(t, to, 2)
	return node, to
}

func (s *s3) refused(t *testing.T) {
	node, to := s.lone(t, "refused")
	s.divert("refused", method(http.MethodPost), s.unsigned)
	expectNothingLost(t, node, to, "S3 answered AccessDenied")

	addLinks(node, 3, 4)
	mend := s.divert("refused", method(http.MethodDelete), s.unsigned)
	if backups := await(t, node, failsWith("the backup is whole, but the old "+to)); backups.Last.Links != 4 {
		t.Errorf("the backup that could not prune is not the last: %+v", backups.Last)
	}
	mend()
	awaitKept(t, to, 2)
}

// damaged has the store change a bit of each new backup.
func (s *s3) damaged(t *testing.T) {
	node, to := s.lone(t, "damaged")
	var spoiled sync.Map
	s.divert("damaged", func(r *http.Request) bool {
		if r.Method == http.MethodPut {
			spoiled.Store(r.URL.Path, true)
		}
		_, isSpoiled := spoiled.Load(r.URL.Path)
		return isSpoiled && r.Method == http.MethodGet
	}, func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.proxy.ServeHTTP(answer, r)
		if body := answer.Body.Bytes(); answer.Code < 300 {
			body[len(body)-50] ^= 1
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // the caller may have left
	})
	expectNothingLost(t, node, to, "the backup is damaged")
	awaitKept(t, to, 2)
}

func (s *s3) full(t *testing.T) {
	s.disk.need(t)
	node, to := s.lone(t, "full")
	s.disk.fill(t)
	expectNothingLost(t, node, to, "no space left on device")
}

// stopped tells a node to stop while its store does not answer.
func (s *s3) stopped(t *testing.T) {
	node, to := s.lone(t, "stopped")
	hangs := make(chan struct{}, 1)
	mend := s.divert("stopped", method(http.MethodPut), func(_ http.ResponseWriter, r *http.Request) {
		hangs <- struct{}{}
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	<-hangs
	node.Stop()
	mend()
	awaitKept(t, to, 2)
	node.Start()
	addLinks(node, 3, 4)
	if backups := await(t, node, holds(4)); backups.LastFailure != nil {
		t.Errorf("a stop counts as the failure %+v", backups.LastFailure)
	}
}

// large is more than one part, and is read over connections that break off.
func (s *s3) large(t *testing.T) {
	location, err := storage.Parse(s.bucket(t, "large"))
	must(t, err)
	content := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), 17<<20) }
	if err := location.Put(t.Context(), "cut", io.MultiReader(content(), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
		t.Error("an upload whose content broke off succeeded")
	}
	if _, err := location.Open(t.Context(), "cut"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening what was cut off gave %v", err)
	}
	for upload := range s.client.ListIncompleteUploads(t.Context(), "large", "our links/cut", true) {
		t.Errorf("the failed upload left %+v", upload)
	}
	// MinIO lists unfinished uploads only by their whole name.
	_, err = minio.Core{Client: s.client}.NewMultipartUpload(t.Context(), "large", "our links/left", minio.PutObjectOptions{})
	must(t, errors.Join(err, location.DiscardUnfinished(t.Context(), "left")))
	for upload := range s.client.ListIncompleteUploads(t.Context(), "large", "our links/left", true) {
		t.Errorf("%+v was not discarded", upload)
	}

	must(t, location.Put(t.Context(), "whole", content()))
	file, err := location.Open(t.Context(), "whole")
	must(t, err)
	var ranges atomic.Int32
	mend := s.divert("large", func(*http.Request) bool { return ranges.Add(1)%2 == 1 }, func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.proxy.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(1000))
	})
	got, err := io.ReadAll(storage.NewReader(file))
	want, _ := io.ReadAll(content())
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d of %d bytes, or others: %v", len(got), len(want), err)
	}
	mend()
	must(t, location.Put(t.Context(), "whole", strings.NewReader("another")))
	if _, err := io.ReadAll(storage.NewReader(file)); err == nil || !strings.Contains(err.Error(), "replaced") {
		t.Errorf("reading a file that was replaced gave %v", err)
	}
}

func (s *s3) byHand(t *testing.T) {
	to := s.bucket(t, "hand")
	node := testcluster.Start(t, 1).Nodes[0]
	addLinks(node, 0, 2)
	expect(t, slugring(t, 0, asAdmin(node, "backup", to+"/a+b.backup")...), "Backed up 2 links")
	expectRestored(t, to+"/a+b.backup", 2)
	expect(t, slugring(t, 1, asAdmin(node, "backup", to+"/")...), "names no file")
	expect(t, slugring(t, 1, asAdmin(node, "backup", "s3://missing/a.backup")...), "NoSuchBucket", "Create it")
	expect(t, slugring(t, 1, "restore", "--dry-run", to+"/other.backup"), "no such file")
	expect(t, slugring(t, 1, "restore", "--dry-run", "s3://hand"), "holds no scheduled backup")
	_, err := s.client.PutObject(t.Context(), "hand", "nothing", strings.NewReader(""), 0, minio.PutObjectOptions{})
	must(t, err)
	expect(t, slugring(t, 1, "restore", "--dry-run", "s3://hand/nothing"), "cut off")
}

func (s *s3) credentials(t *testing.T) {
	to := s.bucket(t, "keys")
	shared := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(shared, []byte("[ops]\naws_access_key_id = "+keyID+"\naws_secret_access_key = "+secretKey+"\n"), 0o600))
	role := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/security-credentials/") || r.Method == http.MethodPut {
			fmt.Fprint(w, "role")
			return
		}
		fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": "2200-01-01T00:00:00Z"}`, keyID, secretKey)
	}))
	defer role.Close()
	secure := httptest.NewUnstartedServer(s.proxy)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	bundle := filepath.Join(t.TempDir(), "roots.pem")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))

	const noKeys, accepted = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= ", "the bucket has no such file"
	for _, test := range []struct{ variables, want string }{
		{"AWS_REGION=us-east-1", accepted},
		{"AWS_SECRET_ACCESS_KEY=wrong", "Check AWS_SECRET_ACCESS_KEY."},
		{"AWS_ACCESS_KEY_ID=wrong", "Check AWS_ACCESS_KEY_ID."},
		{"AWS_SECRET_ACCESS_KEY=", "set both"},
		{noKeys, "no credentials for S3: set AWS_ACCESS_KEY_ID"},
		{noKeys + "AWS_PROFILE=ops AWS_SHARED_CREDENTIALS_FILE=" + shared, accepted},
		{noKeys + "AWS_PROFILE=other AWS_SHARED_CREDENTIALS_FILE=" + shared, `AWS_PROFILE "other"`},
		{noKeys + "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + role.URL, accepted},
		{noKeys + "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + role.URL + " AWS_EC2_METADATA_DISABLED=", accepted},
		{"AWS_ENDPOINT_URL_S3=" + secure.URL, "certificate"},
		{"AWS_ENDPOINT_URL_S3=" + secure.URL + "/ AWS_CA_BUNDLE=" + bundle, accepted},
		{"AWS_ENDPOINT_URL_S3=" + secure.URL + "/keys", "only a scheme, a host and a port"},
	} {
		t.Run("", func(t *testing.T) {
			for variable := range strings.FieldsSeq(test.variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			expect(t, slugring(t, 1, "restore", "--dry-run", to+"/none.backup"), test.want)
		})
	}
}
