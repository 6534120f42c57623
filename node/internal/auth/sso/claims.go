package sso

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Person is whom the provider vouches for.
type Person struct {
	Issuer, Subject, Email string
	Verified               bool // the provider has checked that Email is theirs
	Groups                 []string
	PublicProvider         bool // anybody can make an account there
}

type claims struct {
	Email    string `json:"email"`
	Verified truth  `json:"email_verified"`
	// Microsoft Entra ID sends this in place of email_verified.
	DomainOwnerVerified truth `json:"xms_edov"`
	Groups              names `json:"groups"`
}

// truth is a boolean that some providers send as a string.
type truth bool

func (t *truth) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	*t = truth(strings.EqualFold(text, "true") || text == "1")
	return nil
}

// names is a list that some providers send as a string if it has one item.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(n))
}

func (c claims) verified() bool { return c.Email != "" && bool(c.Verified || c.DomainOwnerVerified) }

// describe reads the ID token, and asks userinfo for what that lacks.
func describe(ctx context.Context, provider *discovery, id *oidc.IDToken, tokens *oauth2.Token) (Person, error) {
	var signed, asked claims
	if err := id.Claims(&signed); err != nil {
		return Person{}, failed("cannot read the ID token's claims: %.200v", err)
	}
	if (!signed.verified() || signed.Groups == nil) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		switch {
		case err != nil:
			return Person{}, unavailable("read userinfo", err)
		case info.Subject != id.Subject:
			return Person{}, failed("userinfo is about another person than the ID token")
		}
		if err := info.Claims(&asked); err != nil {
			return Person{}, failed("cannot read userinfo's claims: %.200v", err)
		}
	}
	// An address and its verification come from one source.
	address := signed
	if !signed.verified() && asked.Email != "" {
		address = asked
	}
	return Person{Issuer: id.Issuer, Subject: id.Subject, Email: address.Email, Verified: address.verified(), Groups: append(signed.Groups, asked.Groups...)}, nil
}
