package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	s3Scheme = "s3://"
	// partBytes is the memory of an upload. S3 takes 10,000 parts, so a file may have 156 GiB.
	partBytes = 16 << 20
	// abortTimeout is how long an upload that was cancelled has to free its parts.
	abortTimeout = 3 * time.Second
	// readAttempts is how often a range is asked for, if its body keeps breaking off.
	readAttempts = 3
)

// bucket is a Location in S3.
type bucket struct {
	client *minio.Client
	name   string
	prefix string // empty, or ends with a slash
}

func parseBucket(text string) (Location, error) {
	name, path, _ := strings.Cut(text[len(s3Scheme):], "/")
	if strings.ContainsAny(name, "@:") {
		return nil, errors.New("s3:// takes only a bucket and a prefix: the keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and the server in AWS_ENDPOINT_URL")
	}
	if strings.Contains(path, "?") {
		return nil, errors.New("s3:// takes no query: the region goes in AWS_REGION, and the server in AWS_ENDPOINT_URL")
	}
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, fmt.Errorf("%q is not a bucket's name (%w); write s3://BUCKET/PREFIX", name, err)
	}
	client, err := clientFromEnvironment()
	if err != nil {
		return nil, err
	}
	b := bucket{client: client, name: name}
	for folder := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		b.prefix += folder + "/"
	}
	return b, nil
}

func (b bucket) String() string { return strings.TrimSuffix(s3Scheme+b.name+"/"+b.prefix, "/") }

func (b bucket) Put(ctx context.Context, name string, content io.Reader) error {
	// The library aborts a failed upload under the upload's own context, so that must outlast ctx.
	upload, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(abortTimeout, cancel) })()
	// A bucket with Object Lock refuses a part that has no checksum.
	options := minio.PutObjectOptions{PartSize: partBytes, SendContentMd5: true, ContentType: "application/octet-stream"}
	_, err := b.client.PutObject(upload, b.name, b.prefix+name, uploadBody{ctx, content}, -1, options)
	return explain(err)
}

// uploadBody ends with its context.
type uploadBody struct {
	ctx     context.Context
	content io.Reader
}

func (u uploadBody) Read(data []byte) (int, error) {
	if err := context.Cause(u.ctx); err != nil {
		return 0, err
	}
	n, err := u.content.Read(data)
	if errors.Is(err, io.ErrUnexpectedEOF) { // which the library takes for a short last part, unless it is wrapped
		err = fmt.Errorf("the content broke off: %w", err)
	}
	return n, err
}

func (b bucket) Open(ctx context.Context, name string) (File, error) {
	// A GET, since the answer to a HEAD has no body, and so no reason for a refusal.
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, explain(err)
	}
	_ = body.Close() // unread
	return object{ctx: ctx, bucket: b, key: b.prefix + name, etag: info.ETag, size: info.Size}, nil
}

// object is read by ranges, so that no connection has to stay open while a slow restore goes on.
type object struct {
	ctx       context.Context
	bucket    bucket
	key, etag string
	size      int64
}

func (object) Close() error { return nil }

func (o object) ReadAt(data []byte, offset int64) (int, error) {
	if offset >= o.size {
		return 0, io.EOF
	}
	wanted := data[:min(int64(len(data)), o.size-offset)]
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(o.etag), options.SetRange(offset, offset+int64(len(wanted))-1)); err != nil {
		return 0, err
	}
	for attempt := 1; ; attempt++ {
		body, _, _, err := minio.Core{Client: o.bucket.client}.GetObject(o.ctx, o.bucket.name, o.key, options)
		if err != nil {
			return 0, explain(err)
		}
		_, err = io.ReadFull(body, wanted)
		_ = body.Close() // it was only read
		switch {
		case err == nil && len(wanted) < len(data):
			return len(wanted), io.EOF
		case err == nil:
			return len(wanted), nil
		case attempt == readAttempts:
			// Not wrapped: an EOF would pass for the end of the file.
			return 0, errors.New("the download broke off: " + err.Error())
		}
	}
}

func (b bucket) List(ctx context.Context, prefix string, visit func(name string, size int64)) error {
	for found := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix}) {
		if found.Err != nil {
			return explain(found.Err)
		}
		if name := strings.TrimPrefix(found.Key, b.prefix); !strings.Contains(name, "/") {
			visit(name, found.Size)
		}
	}
	return ctx.Err()
}

func (b bucket) Remove(ctx context.Context, name string) error {
	return explain(b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{}))
}

func (b bucket) DiscardUnfinished(ctx context.Context, prefix string) (err error) {
	// The channel is drained, since its goroutine ends no other way.
	for upload := range b.client.ListIncompleteUploads(ctx, b.name, b.prefix+prefix, false) {
		if err = cmp.Or(err, upload.Err); err == nil && upload.UploadID != "" {
			err = minio.Core{Client: b.client}.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)
		}
	}
	return explain(err)
}

// advice is the next step for the codes of S3's errors that have one.
var advice = map[string]string{
	"AccessDenied":                 "Check the credentials' policy, and the bucket's.",
	"AuthorizationHeaderMalformed": "Check AWS_REGION.",
	"InvalidAccessKeyId":           "Check AWS_ACCESS_KEY_ID.",
	"NoSuchBucket":                 "Create it, or check its name and AWS_ENDPOINT_URL.",
	"PermanentRedirect":            "Check AWS_REGION.",
	"PreconditionFailed":           "The file was replaced while it was read.",
	"RequestTimeTooSkewed":         "Check this machine's clock.",
	"SignatureDoesNotMatch":        "Check AWS_SECRET_ACCESS_KEY.",
}

// explain adds to a refusal its code, which the library's text leaves out.
func explain(err error) error {
	refused, isRefusal := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !isRefusal:
		return err
	case refused.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("S3 answered %s: %s. %s", refused.Code, strings.TrimSuffix(refused.Error(), "."), advice[refused.Code])))
}
