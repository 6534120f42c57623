package redirect

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/link/rule"
	"github.com/slugring/slugring/node/internal/redirect/resolve"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/stats/visitor"
	"github.com/slugring/slugring/node/internal/store"
	"github.com/valyala/fasthttp"
)

// The fields of the forms that a Page posts to its link's address.
const passwordField, buttonField = "password", "open"

// ErrNoPost is the answer to a POST that is meant for no link's form.
var ErrNoPost = errors.New("this link takes no POST")

var (
	// errNotStarted reads the same as errNotFound.
	errNotStarted = links.NotFound()
	errUncounted  = refusal.New(refusal.Unavailable, "this link has a limit on visits, and too few replicas answered to count this one; try again")

	errPasswordNeeded = refusal.New(refusal.Unauthenticated, "this link needs a password; post it to this address, as the form field password").WithCode(code.PasswordNeeded)
	errPasswordWrong  = refusal.New(refusal.Unauthenticated, "that is not this link's password").WithCode(code.PasswordWrong)
)

// Page is the error with which Serve asks for a page in place of a redirect.
type Page struct {
	Kind PageKind
	Card client.Card
	// Destination is set only on a CardPage.
	Destination string
	// Refusal gives the page its status. With none that is 200.
	Refusal error
}

// PageKind names a page, for templates.
type PageKind string

// The pages. The last two show the link's card as well.
const (
	CardPage     PageKind = "card"
	ButtonPage   PageKind = "button"
	PasswordPage PageKind = "password"
)

func (p *Page) Error() string { return "the visit gets the " + string(p.Kind) + " page" }

// pageFor returns the page that a GET or HEAD gets, if it gets one. A passive request is one that nobody may follow.
func pageFor(plan *rule.Plan, kind visitor.Kind, passive bool) PageKind {
	switch {
	case plan.Locked():
		return PasswordPage
	case plan.Limited && (passive || kind == visitor.Previewer || kind == visitor.Robot):
		return ButtonPage
	case plan.HasCard() && kind == visitor.Previewer:
		return CardPage
	}
	return ""
}

// admit lets a visit through a live link's plan, and sets the target's destination to this visitor's. It spends the visit last, once nothing else can refuse it.
func (h *Handler) admit(request *fasthttp.RequestCtx, plan *rule.Plan, found match, raw string, target *resolve.Target) error {
	kind, prefetch := visitor.Person, visitor.IsPrefetch(&request.Request.Header)
	if plan.Limited || plan.HasCard() {
		kind = h.config.Visitors.KindOf(request.UserAgent())
	}
	var page PageKind
	if !request.IsPost() {
		page = pageFor(plan, kind, prefetch || request.IsHead())
	}
	switch {
	case page == PasswordPage && (!plan.HasCard() || kind != visitor.Previewer): // a previewer reads no card from a 401
		return h.withhold(&Page{Kind: page, Refusal: errPasswordNeeded}, plan, target)
	case page == PasswordPage, page == ButtonPage:
		return h.withhold(&Page{Kind: page}, plan, target)
	case plan.Locked():
		if err := h.unlock(request, plan, target.ID); err != nil {
			return h.withhold(&Page{Kind: PasswordPage, Refusal: err}, plan, target)
		}
	}
	if err := h.choose(request, plan, found, raw, target); err != nil {
		return err
	}
	switch {
	case page == CardPage:
		return &Page{Kind: page, Card: plan.Card(), Destination: string(target.Destination)}
	case prefetch:
		return ErrPrefetch
	case plan.Limited:
		return h.spend(plan, target.ID)
	}
	return nil
}

// withhold returns a page that names no destination, unless the link is known to be used up.
func (h *Handler) withhold(page *Page, plan *rule.Plan, target *resolve.Target) error {
	if h.usedUp(plan, target.ID) {
		return errExpired
	}
	page.Card = plan.Card()
	return page
}

func (h *Handler) usedUp(plan *rule.Plan, id uint64) bool {
	if !plan.Limited {
		return false
	}
	left, err := h.config.Counters.Left(id, plan.Allowance)
	return err == nil && left == 0
}

func (h *Handler) spend(plan *rule.Plan, id uint64) error {
	granted, err := h.config.Counters.Spend(id, plan.Allowance)
	switch {
	case err != nil:
		h.logUnavailable.Do(func() {
			h.config.Log.Warn("visits to a link with a limit fail because they cannot be counted", "error", err)
		})
		return errUncounted
	case !granted:
		return errExpired
	}
	return nil
}

// choose sets the target's destination to that of the visitor's rule or variant, if there is one.
func (h *Handler) choose(request *fasthttp.RequestCtx, plan *rule.Plan, found match, raw string, target *resolve.Target) error {
	if !plan.Chooses() {
		return nil
	}
	v := rule.Visitor{Query: request.QueryArgs(), Time: h.config.Clock.At(request.Time())}
	h.config.Visitors.Observe(&v, plan.Needs, request)
	chosen := plan.Choose(target.ID, &v).Destination
	if chosen == nil {
		return nil
	}
	if h.blocks(chosen) {
		return errBlocked
	}
	if target.Destination = append(target.Destination[:0], chosen...); target.ForwardPath {
		return forward(target, raw, found.segments)
	}
	return nil
}

func (h *Handler) blocks(destination []byte) bool {
	_, blocked := h.config.Blocked.Blocks(view(destination))
	return blocked
}

// unlock returns nil if a POST has the link's password.
func (h *Handler) unlock(request *fasthttp.RequestCtx, plan *rule.Plan, id uint64) error {
	guess, _ := formField(request, passwordField)
	if guess = strings.TrimSpace(guess); guess == "" {
		return errPasswordNeeded
	}
	if len(guess) > links.MaxPasswordBytes {
		return errPasswordWrong
	}
	ctx, address := context.Background(), h.config.Visitors.Address(request)
	if address.Is6() {
		address = netip.PrefixFrom(address, 64).Masked().Addr() // one subscriber has a whole /64
	}
	guesser := strconv.FormatUint(id, 16) + " " + address.String()
	if err := h.config.Guesses.Take(ctx, guesser); refusal.Is(err, refusal.TooMany) {
		wait := refusal.Of(err).Values
		return refusal.New(refusal.TooMany, "too many wrong passwords from this address; wait %d s", wait.Seconds).WithCode(code.TooManyGuesses).WithValues(wait)
	} else if err != nil {
		return store.BeforeWrite(err)
	}
	right, err := h.config.Passwords.Verify(ctx, string(plan.PasswordHash), guess)
	if !right && err == nil {
		return errPasswordWrong
	}
	h.config.Guesses.Refund(ctx, guesser)
	return err
}

// formField reads the body alone: a query is logged, and may be forwarded.
func formField(request *fasthttp.RequestCtx, name string) (value string, found bool) {
	if form, err := request.MultipartForm(); err == nil && len(form.Value[name]) > 0 {
		return form.Value[name][0], true
	}
	return string(request.PostArgs().Peek(name)), request.PostArgs().Has(name)
}

// postsForm reports a POST from a Page. Its link may have lost its password or its limit since the page was sent.
func postsForm(request *fasthttp.RequestCtx) bool {
	_, password := formField(request, passwordField)
	_, button := formField(request, buttonField)
	return password || button
}

// serveByPlan is Serve for a link that has a plan. err is what find returned.
func (h *Handler) serveByPlan(request *fasthttp.RequestCtx, found match, raw string, target *resolve.Target, err error) error {
	var plan rule.Plan
	plan.Load(target.Plan)
	if request.IsPost() && (!plan.Concealed() || errors.Is(err, errNotStarted)) && !postsForm(request) {
		return ErrNoPost
	}
	if err == nil {
		err = h.admit(request, &plan, found, raw, target)
	}
	if fallback := h.fallback(&plan, found, raw, target, err); fallback != nil {
		redirectUncached(request, http.StatusFound, fallback)
		return nil
	}
	if err != nil {
		return err
	}
	h.redirect(request, found, target, plan.ReplaceQuery)
	if plan.Chooses() || plan.Concealed() || plan.HasCard() {
		request.Response.Header.SetCanonical([]byte(fasthttp.HeaderCacheControl), []byte("no-store"))
	}
	return nil
}

// fallback returns where a visit that was refused goes instead, if anywhere.
func (h *Handler) fallback(plan *rule.Plan, found match, raw string, target *resolve.Target, refused error) []byte {
	if !errors.Is(refused, errNotStarted) && !errors.Is(refused, errExpired) || !h.hasFallback(plan) {
		return nil
	}
	if target.ForwardPath {
		return fillPlaceholders(view(plan.Fallback), raw, found.segments)
	}
	return plan.Fallback
}

func (h *Handler) hasFallback(plan *rule.Plan) bool {
	return len(plan.Fallback) > 0 && !h.blocks(plan.Fallback)
}

func redirectUncached(request *fasthttp.RequestCtx, status int, destination []byte) {
	header := &request.Response.Header
	header.SetStatusCode(statusFor(request, status))
	header.SetCanonical([]byte(fasthttp.HeaderLocation), destination)
	header.Set(fasthttp.HeaderCacheControl, "no-store")
}

// statusFor answers a form with 303. After a 307 or 308 the browser would post the password to the destination.
func statusFor(request *fasthttp.RequestCtx, status int) int {
	if request.IsPost() {
		return http.StatusSeeOther
	}
	return status
}

// started reports whether the start of a link with a plan has come.
func started(target *resolve.Target, now time.Time) bool {
	var plan rule.Plan
	plan.Load(target.Plan)
	return plan.Started(now)
}
