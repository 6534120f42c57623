package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

const (
	attemptTimeout = 15 * time.Second
	// maxAnswerBytes is read of an answer, so that its connection can be used again. None of it is kept.
	maxAnswerBytes = 64 << 10
)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.MaxResponseHeaderBytes = 2*parallelClicks, maxAnswerBytes
	return &http.Client{
		Transport: transport, Timeout: attemptTimeout,
		// Only the admin names where a node sends requests.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// outcome is what became of one POST. Its error never repeats the URL's path, which is often a secret.
type outcome struct {
	err        error
	status     int
	retryAfter time.Duration
}

func (s *Service) post(ctx context.Context, webhook *record, body []byte) outcome {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook.URL, bytes.NewReader(body))
	if err == nil {
		err = s.sign(request.Header, webhook, body)
	}
	if err != nil {
		return outcome{err: withoutURL(err)}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "slugring")
	response, err := s.client.Do(request)
	if err != nil {
		return outcome{err: withoutURL(err)}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // the status has said it all
	answered := outcome{status: response.StatusCode}
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		answered.err = fmt.Errorf("the receiver answered %d, and a redirect is not followed; use the URL that it leads to", answered.status)
	default:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // without it, the usual pause
		answered.err, answered.retryAfter = fmt.Errorf("the receiver answered %d", answered.status), time.Duration(seconds)*time.Second
	}
	return answered
}

func withoutURL(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	switch {
	case !ok:
		return err
	case failure.Timeout():
		return fmt.Errorf("the receiver did not answer within %v", attemptTimeout)
	}
	return fmt.Errorf("%.300s", failure.Err.Error())
}

// sign sets the headers of Standard Webhooks. The timestamp is the attempt's, since receivers refuse an old one.
func (s *Service) sign(header http.Header, webhook *record, body []byte) error {
	id, now := messageID(body), time.Now()
	secrets := []string{webhook.Secret}
	if webhook.OldSecret != "" && s.config.Now().Sub(webhook.RotatedAt) < oldSecretLasts {
		secrets = append(secrets, webhook.OldSecret)
	}
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err == nil {
			signatures[i], err = signer.Sign(id, now, body)
		}
		if err != nil {
			return err
		}
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}

// messageID is the same for two bodies only if they are. The first event's ID already sets most apart, so a quick hash of the rest will do.
func messageID(body []byte) string {
	return digest("msg_", binary.BigEndian.AppendUint64(bytes.Clone(body[:min(len(body), 64)]), xxhash.Sum64(body)))
}

// Test sends a webhook one event, from this node and past its queues.
func (s *Service) Test(ctx context.Context, id string) (client.WebhookTrial, error) {
	webhook, err := s.find(ctx, id)
	if err != nil {
		return client.WebhookTrial{}, err
	}
	event, err := encodeEvent(client.WebhookTest, rand.Text(), s.config.Now(), map[string]string{"webhook": id})
	if err != nil {
		return client.WebhookTrial{}, err
	}
	body, _ := (&batch{kind: sealedChanges, payload: event}).body() // only a stored batch can be unreadable
	began := time.Now()
	sent := s.post(ctx, webhook, body)
	trial := client.WebhookTrial{Delivered: sent.err == nil, Status: sent.status, Milliseconds: time.Since(began).Milliseconds()}
	if sent.err != nil {
		trial.Error = sent.err.Error()
	} else {
		s.config.Store.AskAll(ctx, kv.Question{Kind: retryQuestion, Body: []byte(id)}) // a node that misses it retries later
	}
	return trial, nil
}

const retryQuestion = "webhook retry"

// answerRetry ends the pause of a webhook's queues.
func (s *Service) answerRetry(_ context.Context, id []byte) ([]byte, error) {
	for _, q := range s.outbox.all() {
		if q.webhook == string(id) {
			q.retry.Store(true)
		}
	}
	return nil, nil
}
