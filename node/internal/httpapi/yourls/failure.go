package yourls

import (
	"net/http"
	"strconv"

	"github.com/valyala/fasthttp"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/httpapi/route"
)

// fail words a refusal as the action's own failures are. Where clients may know YOURLS's message, ours is in detail.
func fail(r *route.Request, why *client.Problem) {
	given, _ := readForm(r.HTTP) // why may be its error
	r.HTTP.Response.Header.Del(fasthttp.HeaderWWWAuthenticate)
	failure := failureOf(given, why)
	failure.body = append(failure.body, field{"detail", text(why.Detail)})
	_ = failure.send(r, given) // texts and numbers always encode
}

func failureOf(given form, why *client.Problem) answer {
	missing := why.Status == http.StatusNotFound || why.Code == code.LinkDeleted || why.Code == code.LinkExpired || why.Code == code.LinkBlocked
	switch action := given.get("action"); {
	case why.Status == http.StatusUnauthorized:
		message := "Please log in"
		if given.has("username") || given.has("password") {
			message = "Invalid username or password"
		}
		return answer{http.StatusForbidden, object{{"message", text(message)}, {"errorCode", text("403")}}, message}
	case action == "shorturl":
		return shortenFailure(given, why)
	case missing && action == "expand":
		return answer{http.StatusNotFound, object{
			{"keyword", text(given.get("shorturl"))}, {"message", text("Error: short URL not found")}, {"errorCode", text("404")},
		}, "not found"}
	case missing && action == "url-stats":
		return answer{http.StatusNotFound, object{{"statusCode", text("404")}, {"message", text("Error: short URL not found")}}, "not found"}
	case missing:
		return pluginAnswer(http.StatusNotFound, "error: not found")
	case why.Code == code.SlugTaken, why.Code == code.SlugDeleted:
		return pluginAnswer(http.StatusConflict, "error: already exists")
	}
	status := text(strconv.Itoa(why.Status))
	return answer{why.Status, object{{"errorCode", status}, {"statusCode", status}, {"message", text(why.Detail)}}, why.Detail}
}

// shortenFailure is empty in the simple format, whose clients take any body for a link.
func shortenFailure(given form, why *client.Problem) answer {
	status, cause, message := why.Status, "error:"+string(why.Code), why.Detail
	switch {
	case why.Code == code.SlugTaken, why.Code == code.SlugDeleted, why.Code == code.SlugReserved:
		status, cause, message = http.StatusBadRequest, "error:keyword", "Short URL "+given.get("keyword")+" already exists in database or is reserved"
	case why.Field == "slug":
		cause = "error:keyword"
	case why.Code == code.DestinationShortLink:
		cause, message = "error:noloop", "URL is a short URL"
	case why.Field == "destination" && why.Code != code.DestinationBlocked:
		cause, message = "error:nourl", "Missing or malformed URL"
	case status >= http.StatusInternalServerError:
		cause = "error:db"
	}
	return answer{status: status, body: shortenOutcome(status, cause, message)}
}
