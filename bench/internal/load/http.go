package load

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"

	"github.com/valyala/fasthttp"
)

// UserAgent is a browser's, so that a visit is counted as a click and not as a bot.
const UserAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

// httpDialogue speaks HTTP/1.1 on one connection. Its script calls visit or
// create once for each request.
type httpDialogue struct {
	script func(d *httpDialogue, buf []byte) []byte
	// visitTail follows a visit's slug, and createHead precedes a create's length.
	visitTail, createHead string

	wantStatus  int
	destination []byte // what Location, or a created link, must hold
}

func newHTTPDialogue(server *url.URL, token string, script func(*httpDialogue, []byte) []byte) *httpDialogue {
	common := " HTTP/1.1\r\nHost: " + server.Host + "\r\nUser-Agent: " + UserAgent + "\r\n"
	create := "POST /api/v1/links" + common + "Content-Type: application/json\r\n"
	if token != "" {
		create += "Authorization: Bearer " + token + "\r\n"
	}
	return &httpDialogue{script: script, visitTail: common + "\r\n", createHead: create + "Content-Length: "}
}

func (d *httpDialogue) request(buf []byte) []byte { return d.script(d, buf) }

func (d *httpDialogue) visit(buf, slug []byte, wantStatus int) []byte {
	d.wantStatus = wantStatus
	return append(append(append(buf, "GET /"...), slug...), d.visitTail...)
}

// create asks for a link to d.destination. An empty slug is the server's to choose.
func (d *httpDialogue) create(buf, slug []byte) []byte {
	const opening, middle, closing = `{"destination":"`, `","slug":"`, `"}`
	d.wantStatus = http.StatusCreated
	length := len(opening) + len(d.destination) + len(closing)
	if len(slug) > 0 {
		length += len(middle) + len(slug)
	}
	buf = strconv.AppendInt(append(buf, d.createHead...), int64(length), 10)
	buf = append(append(buf, "\r\n\r\n"+opening...), d.destination...)
	if len(slug) > 0 {
		buf = append(append(buf, middle...), slug...)
	}
	return append(buf, closing...)
}

func (d *httpDialogue) read(data []byte) verdict {
	answer, size, err := parseAnswer(data)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return verdict{}
	}
	if err != nil {
		return verdict{done: true, last: true, failure: Malformed}
	}
	return verdict{consumed: size, done: true, last: answer.closes, failure: d.judge(answer)}
}

func (d *httpDialogue) judge(a answer) Failure {
	switch {
	case a.status != d.wantStatus:
		return WrongStatus(a.status)
	case a.status == http.StatusFound && !bytes.Equal(a.location, d.destination):
		return WrongLocation
	case a.status == http.StatusCreated && !bytes.Contains(a.body, d.destination):
		return WrongBody
	}
	return ""
}

// answer is the part of a response that the harness checks.
type answer struct {
	status         int
	location, body []byte
	closes         bool
}

// parseAnswer reads the response at the start of data, in place, and returns
// its size. It returns io.ErrUnexpectedEOF until all of it is there.
func parseAnswer(data []byte) (a answer, size int, err error) {
	line, rest, ok := cutLine(data)
	if !ok {
		return a, 0, io.ErrUnexpectedEOF
	}
	if len(line) < len("HTTP/1.1 200") || !bytes.HasPrefix(line, []byte("HTTP/1.")) {
		return a, 0, Malformed
	}
	a.status, err = fasthttp.ParseUint(line[len("HTTP/1.1 "):len("HTTP/1.1 200")])
	length, chunked := 0, false
	for err == nil {
		if line, rest, ok = cutLine(rest); !ok {
			return a, 0, io.ErrUnexpectedEOF
		}
		if len(line) == 0 {
			break
		}
		if value, ok := header(line, "location:"); ok {
			a.location = value
		} else if value, ok := header(line, "content-length:"); ok {
			length, err = fasthttp.ParseUint(value)
		} else if value, ok := header(line, "connection:"); ok {
			a.closes = bytes.EqualFold(value, []byte("close"))
		} else if _, ok := header(line, "transfer-encoding:"); ok {
			chunked = true
		}
	}
	switch {
	case err != nil:
		return a, 0, Malformed
	case chunked:
		// One request is in flight, so the last chunk is the end of data.
		if !bytes.HasSuffix(rest, []byte("0\r\n\r\n")) {
			return a, 0, io.ErrUnexpectedEOF
		}
		a.body, err = io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(rest)))
		return a, len(data), err
	case len(rest) < length:
		return a, 0, io.ErrUnexpectedEOF
	}
	a.body = rest[:length]
	return a, len(data) - len(rest) + length, nil
}

func cutLine(data []byte) (line, rest []byte, ok bool) {
	end := bytes.IndexByte(data, '\n')
	if end < 1 {
		return nil, nil, false
	}
	return data[:end-1], data[end+1:], true
}

// header returns line's value if it has the name, which ends in a colon.
func header(line []byte, name string) (value []byte, ok bool) {
	if len(line) < len(name) || line[len(name)-1] != ':' || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(name):]), true
}
