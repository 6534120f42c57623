package yourls

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/store"
)

func (c call) shortURL(l link.Link) string { return l.Shown().ShortURL(c.BaseURL()) }

func created(l link.Link) text { return text(l.CreatedAt.Format(time.DateTime)) }

// shorten is a find-or-create, since YOURLS by default stores a URL once.
func (c call) shorten() (answer, error) {
	made, err := c.Links.Create(c.Context(), c.Caller, links.Draft{
		Name: link.Name{Domain: c.domain, Slug: c.get("keyword")}, Options: link.Options{Destination: c.get("url"), Title: c.get("title")},
		Reuse: true, Host: c.Host(),
	})
	if err != nil {
		return answer{}, err
	}
	short := c.shortURL(made.Link)
	stored := object{{"keyword", text(made.Shown().Slug)}, {"url", text(made.Destination)}, {"title", text(made.Title)}, {"date", created(made.Link)}, {"ip", text("")}}
	status, cause, message := http.StatusOK, "", made.Destination+" added to database"
	if made.Reused {
		counted, err := c.Reports.Totals(c.Context(), []link.Link{made.Link})
		if err != nil {
			return answer{}, store.BeforeWrite(err)
		}
		_, bare, _ := strings.Cut(short, "://")
		status, cause, message = http.StatusBadRequest, "error:url", made.Destination+" already exists in database (short URL: "+bare+")"
		stored = append(stored, field{"clicks", number(counted[0].Clicks)})
	}
	body := append(shortenOutcome(status, cause, message), field{"url", stored}, field{"title", text(made.Title)}, field{"shorturl", text(short)})
	return answer{status, body, short}, nil
}

// shortenOutcome is how every answer to shorturl begins.
func shortenOutcome(status int, cause, message string) object {
	word, errorCode := "success", ""
	if status != http.StatusOK {
		word, errorCode = "fail", strconv.Itoa(status)
	}
	return object{{"status", text(word)}, {"code", text(cause)}, {"message", text(message)}, {"errorCode", text(errorCode)}, {"statusCode", text(strconv.Itoa(status))}}
}

// expand tells a caller who may not read the link only what a visit would.
func (c call) expand() (answer, error) {
	l, err := c.Links.Get(c.Context(), c.name(c.get("shorturl")))
	if err != nil {
		return answer{}, err
	}
	if !l.ReadableBy(c.Caller) {
		if err := c.Links.Available(l); err != nil {
			return answer{}, err
		}
		if l.PasswordHash != "" || l.MaxVisits > 0 {
			return answer{}, refusal.New(refusal.Forbidden, "this link has a password or a visit limit, so only its owner sees where it leads").WithCode(code.NotOwner)
		}
		l.Title = ""
	}
	return success(l.Destination, object{
		{"keyword", text(l.Shown().Slug)}, {"shorturl", text(c.shortURL(l))}, {"longurl", text(l.Destination)}, {"title", text(l.Title)},
	}), nil
}

func success(simple string, body object) answer {
	return answer{http.StatusOK, append(body, field{"message", text("success")}, field{"statusCode", text("200")}), simple}
}
