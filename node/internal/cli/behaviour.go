package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/slugring/slugring/node/client"
)

// maxFlagFileBytes is more than a node takes in a request.
const maxFlagFileBytes = 256 << 10

// behaviourFlags are the flags that shorten and edit share. An empty value removes an option.
type behaviourFlags struct {
	StartsAt        *string  `env:"-" group:"Rules and limits" placeholder:"TIME" help:"When it begins to work."`
	MaxVisits       *string  `env:"-" group:"Rules and limits" placeholder:"N" help:"How many redirects it will ever give."`
	Password        *string  `env:"-" group:"Rules and limits" xor:"password" placeholder:"TEXT" help:"What visitors must type."`
	PasswordFile    string   `env:"-" group:"Rules and limits" xor:"password" placeholder:"FILE" help:"Read the password from a file, or - for standard input."`
	FallbackURL     *string  `env:"-" group:"Rules and limits" placeholder:"URL" help:"Where visitors go before its start, and once it is expired or used up."`
	Rules           *string  `env:"-" group:"Rules and limits" placeholder:"JSON|@FILE" help:"Rules, such as [{\"if\": {\"system\": [\"ios\"]}, \"destination\": URL}]."`
	Split           []string `env:"-" group:"Rules and limits" sep:"none" placeholder:"WEIGHT=URL" help:"A variant of a split. Repeat it for each."`
	CardTitle       *string  `env:"-" group:"Rules and limits" placeholder:"TEXT" help:"The title that chat apps show."`
	CardDescription *string  `env:"-" group:"Rules and limits" placeholder:"TEXT" help:"The text that chat apps show."`
	CardImageURL    *string  `env:"-" group:"Rules and limits" placeholder:"URL" help:"The image that chat apps show."`
	QueryMode       *string  `env:"-" group:"Rules and limits" placeholder:"append" help:"With --forward-query: append, or replace the destination's parameters of the same name."`
}

func (f *behaviourFlags) changesCard() bool {
	return cmp.Or(f.CardTitle, f.CardDescription, f.CardImageURL) != nil
}

// addTo sets the fields of an edit that the flags name. card is the link's present one.
func (f *behaviourFlags) addTo(c *console, edit *client.Edit, card client.Card) (err error) {
	edit.StartsAt, edit.Password = ifGiven((*client.TimeText)(f.StartsAt)), ifGiven(f.Password)
	edit.FallbackURL, edit.QueryMode = ifGiven(f.FallbackURL), ifGiven(f.QueryMode)
	if f.changesCard() {
		edit.Card = client.Some(client.Card{
			Title: *cmp.Or(f.CardTitle, &card.Title), Description: *cmp.Or(f.CardDescription, &card.Description), ImageURL: *cmp.Or(f.CardImageURL, &card.ImageURL),
		})
	}
	var limitErr, passwordErr, rulesErr, splitErr error
	if edit.MaxVisits.Set = f.MaxVisits != nil; edit.MaxVisits.Set {
		edit.MaxVisits.Value, limitErr = parseVisitLimit(*f.MaxVisits)
	}
	if f.PasswordFile != "" {
		edit.Password.Set = true
		edit.Password.Value, passwordErr = c.readLinkPassword(f.PasswordFile)
	}
	if edit.Rules.Set = f.Rules != nil; edit.Rules.Set {
		edit.Rules.Value, rulesErr = c.parseRules(*f.Rules)
	}
	if edit.Split.Set = len(f.Split) > 0; edit.Split.Set {
		edit.Split.Value, splitErr = parseSplit(f.Split)
	}
	return errors.Join(limitErr, passwordErr, rulesErr, splitErr)
}

// addToCreate sets the fields of a create that the flags name.
func (f *behaviourFlags) addToCreate(c *console, create *client.Create) error {
	// Most likely a variable that is not set, and the link would be open to all.
	if f.Password != nil && *f.Password == "" {
		return errors.New("--password is empty; leave it out for a link with no password")
	}
	var e client.Edit
	err := f.addTo(c, &e, client.Card{})
	create.StartsAt, create.MaxVisits, create.Password, create.FallbackURL = e.StartsAt.Value, *cmp.Or(e.MaxVisits.Value, new(uint64)), e.Password.Value, e.FallbackURL.Value
	create.Rules, create.Split, create.Card, create.QueryMode = e.Rules.Value, e.Split.Value, e.Card.Value, e.QueryMode.Value
	return err
}

func parseVisitLimit(given string) (*uint64, error) {
	if given = strings.TrimSpace(given); given == "" || strings.EqualFold(given, "none") {
		return nil, nil
	}
	limit, err := strconv.ParseUint(given, 10, 64)
	if err != nil || limit == 0 {
		return nil, fmt.Errorf("--max-visits is %.40q; use a whole number from 1, or none", given)
	}
	return &limit, nil
}

func (c *console) readFlagFile(name string) ([]byte, error) {
	source := c.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxFlagFileBytes+1))
	if len(data) > maxFlagFileBytes {
		return nil, fmt.Errorf("%s is over %d KiB", name, maxFlagFileBytes>>10)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))), err
}

func (c *console) readLinkPassword(file string) (string, error) {
	password, err := c.readFlagFile(file)
	if err == nil && len(password) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return "", fmt.Errorf("--password-file: %w", err)
	}
	return string(password), nil
}

func (c *console) parseRules(given string) (rules []client.Rule, err error) {
	text := []byte(strings.TrimSpace(given))
	if len(text) == 0 {
		return nil, nil
	}
	if file, ok := strings.CutPrefix(given, "@"); ok {
		if text, err = c.readFlagFile(file); err != nil {
			return nil, fmt.Errorf("--rules: %w", err)
		}
	}
	var strict client.Optional[[]client.Rule] // which refuses an unknown condition
	if err := json.Unmarshal(text, &strict); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its text names Go's types
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "the list or a rule in it"), mismatch.Value)
		}
		return nil, fmt.Errorf(`--rules needs JSON such as [{"if": {"system": ["ios"]}, "destination": "https://example.com"}], or @FILE: %w`, err)
	}
	return strict.Value, nil
}

func parseSplit(given []string) (split []client.Variant, _ error) {
	for _, variant := range given {
		if variant == "" {
			continue
		}
		weightText, destination, _ := strings.Cut(variant, "=")
		weight, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(weightText), "%"))
		if err != nil {
			return nil, fmt.Errorf("--split is %.60q; write a weight and a destination, such as 50=https://example.com/a", variant)
		}
		split = append(split, client.Variant{Destination: destination, Weight: weight})
	}
	return split, nil
}

// behaviourRows returns a row for each option that is set.
func behaviourRows(b client.Link) (rows [][]string) {
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	if b.StartsAt != nil {
		add("Starts", b.StartsAt.Format(time.RFC3339))
	}
	if b.VisitsLeft != nil {
		add("Visits left", fmt.Sprintf("%d of %d", *b.VisitsLeft, b.MaxVisits))
	} else if b.MaxVisits > 0 {
		add("Visit limit", strconv.FormatUint(b.MaxVisits, 10))
	}
	if b.HasPassword {
		add("Password", "yes")
	}
	if b.QueryMode == client.QueryReplace {
		add("Query mode", b.QueryMode)
	}
	for i, rule := range b.Rules {
		conditions, _ := json.Marshal(rule.If) // no field can fail
		add(fmt.Sprint("Rule ", i+1), fmt.Sprintf("if %s, to %s", conditions, rule.Destination))
	}
	for i, variant := range b.Split {
		add(fmt.Sprint("Variant ", i+1), fmt.Sprintf("weight %d, to %s", variant.Weight, variant.Destination))
	}
	add("Fallback", b.FallbackURL)
	add("Card title", b.Card.Title)
	add("Card description", b.Card.Description)
	add("Card image", b.Card.ImageURL)
	return rows
}
