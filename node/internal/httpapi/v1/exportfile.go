package v1

import (
	"bytes"
	"net/http"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/httpapi/route"
	"github.com/slugring/slugring/node/internal/refusal"
	"github.com/slugring/slugring/node/internal/transfer/linkfile"
	"github.com/valyala/fasthttp"
)

// sendExport answers with a page as JSON, or as a part of the file that slugring export writes.
func sendExport(r *route.Request, page client.ExportPage) error {
	var body bytes.Buffer
	var out linkfile.Writer
	var contentType string
	switch r.Query("format") {
	case "", "json":
		return r.JSON(http.StatusOK, page)
	case "csv":
		out, contentType = linkfile.NewCSVWriter(&body), "text/csv; charset=utf-8"
	case "jsonl":
		out, contentType = linkfile.NewJSONLinesWriter(&body), "application/jsonl"
	default:
		return refusal.InField("format", refusal.BadInput("format is json, csv or jsonl"))
	}
	if r.Query("cursor") != "" { // only the first part has a table's header
		if err := out.Flush(); err != nil {
			return err
		}
		body.Reset()
	}
	for _, link := range page.Links {
		if err := out.Write(link); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if page.NextCursor != nil {
		var next fasthttp.Args
		r.HTTP.QueryArgs().CopyTo(&next)
		next.Set("cursor", *page.NextCursor)
		r.HTTP.Response.Header.Set(fasthttp.HeaderLink, `</api/v1/export?`+next.String()+`>; rel="next"`)
	}
	return r.Send(http.StatusOK, contentType, body.Bytes())
}
