package yourls

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strconv"

	"github.com/slugring/slugring/node/internal/httpapi/route"
)

// answer is what an action says, in any format.
type answer struct {
	status int
	body   object
	simple string // for format=simple
}

// value is part of an answer. Objects keep their order, on which clients of link_1, link_2 and so on rely.
type value interface{ writeXML(*bytes.Buffer) }

type (
	text   string
	number uint64
	array  []value
	object []field
	// A field's name is never a user's text.
	field struct {
		name  string
		value value
	}
)

func (t text) writeXML(out *bytes.Buffer)   { _ = xml.EscapeText(out, []byte(t)) } // a Buffer cannot fail
func (n number) writeXML(out *bytes.Buffer) { out.WriteString(strconv.FormatUint(uint64(n), 10)) }

func (a array) writeXML(out *bytes.Buffer) {
	for _, item := range a {
		object{{"item", item}}.writeXML(out)
	}
}

func (o object) writeXML(out *bytes.Buffer) {
	for _, f := range o {
		out.WriteString("<" + f.name + ">")
		f.value.writeXML(out)
		out.WriteString("</" + f.name + ">")
	}
}

// MarshalJSON escapes <, > and &, so that the JSON holds no markup.
func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, f := range o {
		encoded, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members[i] = append([]byte(`"`+f.name+`":`), encoded...)
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}

func (a answer) send(r *route.Request, given form) error {
	format := given.format()
	if given.checkCallback() != nil {
		format = "json"
	}
	switch format {
	case "xml":
		out := bytes.NewBufferString(xml.Header)
		object{{"root", a.body}}.writeXML(out)
		return r.Send(a.status, "application/xml; charset=utf-8", out.Bytes())
	case "json":
		encoded, err := a.body.MarshalJSON()
		if err != nil {
			return err
		}
		return r.Send(a.status, "application/json; charset=utf-8", encoded)
	case "jsonp":
		encoded, err := append(a.body, field{"callback", text(given.callback())}).MarshalJSON()
		if err != nil {
			return err
		}
		return r.Send(a.status, "application/javascript; charset=utf-8", []byte(given.callback()+"("+string(encoded)+")"))
	}
	return r.Send(a.status, "text/plain; charset=utf-8", []byte(a.simple))
}
