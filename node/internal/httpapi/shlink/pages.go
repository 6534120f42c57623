package shlink

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/link/links"
	"github.com/slugring/slugring/node/internal/refusal"
)

// everything is the itemsPerPage of a list that is asked for whole.
const everything = -1

// paging is the page that a request asks for.
type paging struct {
	number, size int
	whole        bool // then size is the most that one answer may hold
}

func readPaging(r *route.Request, defaultSize, maxSize int) (p paging, err error) {
	number, err := strconv.ParseInt(cmp.Or(r.Query("page"), "1"), 10, 32)
	if p.number = int(number); err != nil || p.number < 1 {
		return p, invalid("page", "page is %s; use a whole number from 1 up", refusal.Quoted(r.Query("page")))
	}
	p.size, err = strconv.Atoi(cmp.Or(r.Query("itemsPerPage"), strconv.Itoa(defaultSize)))
	if err != nil || p.size < 1 && p.size != everything {
		return p, invalid("itemsPerPage", "itemsPerPage is %s; use 1 to %d, or -1 for all", refusal.Quoted(r.Query("itemsPerPage")), maxSize)
	}
	// Clients also ask for all by a very large number.
	if p.size == everything || p.size > maxSize {
		p.size, p.whole = maxSize, true
	}
	return p, nil
}

func (p paging) skip() int { return (p.number - 1) * p.size }

// holds refuses a list that is asked for whole and is too long. A client that expects all would take a first page for it.
func (p paging) holds(total int) error {
	if p.whole && total > p.size {
		return invalid("itemsPerPage", "there are %d items, and one answer holds at most %d; ask for them by page and itemsPerPage", total, p.size)
	}
	return nil
}

type pagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
}

type page[T any] struct {
	Data       []T        `json:"data"`
	Pagination pagination `json:"pagination"`
}

func newPage[T any](p paging, data []T, total int) page[T] {
	if p.whole {
		p.size = max(1, total)
	}
	if data == nil {
		data = []T{}
	}
	return page[T]{data, pagination{p.number, max(1, (total+p.size-1)/p.size), p.size, len(data), total}}
}

// cutPage returns a page of a list that is all in memory.
func cutPage[T any](p paging, all []T) page[T] {
	return newPage(p, links.Cut(all, p.skip(), p.size), len(all))
}

// readOrder reads orderBy, which is one of the fields and perhaps -ASC or -DESC. With none the field is empty.
func readOrder(r *route.Request, fields ...string) (field string, descending bool, err error) {
	given := strings.TrimSpace(r.Query("orderBy"))
	if given == "" {
		return "", false, nil
	}
	name, direction, _ := strings.Cut(strings.ToUpper(given), "-")
	i := slices.IndexFunc(fields, func(field string) bool { return strings.EqualFold(field, name) })
	if i < 0 || direction != "" && direction != "ASC" && direction != "DESC" {
		return "", false, invalid("orderBy", "orderBy is %s; use one of %s, with -ASC or -DESC", refusal.Quoted(given), strings.Join(fields, ", "))
	}
	return fields[i], direction == "DESC", nil
}

// queryList reads name[]=a&name[]=b, and the spellings of other libraries: name[0]=a and name=a.
func queryList(r *route.Request, name string) (values []string) {
	for key, value := range r.HTTP.QueryArgs().All() {
		if base, _, _ := strings.Cut(string(key), "["); base == name {
			values = append(values, string(value))
		}
	}
	return values
}

// querySwitch is on if the parameter is there, unless it says false. Shlink takes even that for true, which no caller can mean.
func querySwitch(r *route.Request, name string) bool {
	on, err := strconv.ParseBool(r.Query(name))
	return r.HTTP.QueryArgs().Has(name) && (on || err != nil)
}
