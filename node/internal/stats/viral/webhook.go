package viral

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	// signatureHeader holds "sha256=" and the body's HMAC-SHA256, in hex.
	signatureHeader = "Slugring-Signature"

	attempts       = 5
	attemptTimeout = 10 * time.Second
)

// Alert is the body of the POST. A retry repeats it byte for byte.
type Alert struct {
	Event           string    `json:"event"`
	ID              string    `json:"id"`
	Time            time.Time `json:"time"`
	Domain          string    `json:"domain,omitempty"`
	Slug            string    `json:"slug"`
	ShortURL        string    `json:"shortUrl,omitempty"`
	Destination     string    `json:"destination,omitempty"`
	VisitsPerMinute uint64    `json:"visitsPerMinute"`
	Threshold       uint64    `json:"threshold"`
	// Text is the field that chat services show.
	Text string `json:"text"`
}

// Webhook is where alerts go.
type Webhook struct {
	url, secret string
	client      *http.Client
	firstPause  time.Duration // doubles after each attempt
}

// NewWebhook checks the flags. No error of this package repeats the URL, which is often a secret.
func NewWebhook(address, secret string) (*Webhook, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, errors.New("--viral-webhook must be an http or https URL")
	}
	if secret == "" {
		return nil, errors.New("--viral-webhook needs --viral-secret to sign alerts with, such as the output of `openssl rand -hex 32`")
	}
	client := &http.Client{
		Timeout: attemptTimeout,
		// Following a redirect would turn the POST into a GET, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Webhook{address, secret, client, time.Second}, nil
}

// Send posts an alert until it is accepted or refused, or the attempts run out.
func (w *Webhook) Send(ctx context.Context, alert Alert) error {
	body, err := json.Marshal(alert)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		again, err := w.post(ctx, body)
		if !again || attempt == attempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(w.firstPause << (attempt - 1)):
		}
	}
}

func (w *Webhook) post(ctx context.Context, body []byte) (again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return false, errors.Unwrap(err)
	}
	signature := hmac.New(sha256.New, []byte(w.secret))
	signature.Write(body)
	request.Header.Set(signatureHeader, "sha256="+hex.EncodeToString(signature.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "slugring")
	response, err := w.client.Do(request)
	if err != nil {
		return true, errors.Unwrap(err) // the outer error quotes the URL
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status/100 == 2 {
		return false, nil
	}
	again = status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	return again, fmt.Errorf("the webhook answered %d", status)
}
