package input

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client/code"
	"golang.org/x/text/unicode/norm"
)

// Limits on what describes a link. Lengths are in code points.
const (
	MaxTitleLength = 512
	maxTagLength   = 64
	maxTags        = 20
)

// Title returns a title on one line, in NFC. It may be empty.
func Title(given string) (string, error) {
	return Line("title", given, MaxTitleLength, code.TitleTooLong)
}

// Tags returns a link's tags in the order given, without blanks and repeats. An
// element may hold several, with commas or bars between them. Each is on one
// line, in NFC and in lower case, so that News and news are one tag.
func Tags(given []string) ([]string, error) {
	tags := []string{}
	for _, list := range given {
		for part := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '|' }) {
			if trim(part) == "" {
				continue
			}
			tag, err := Line("tag", part, maxTagLength, code.TagTooLong)
			if err != nil {
				return nil, err
			}
			if tag = norm.NFC.String(strings.ToLower(tag)); !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
			if len(tags) > maxTags {
				return nil, refuse(code.TooManyTags, "a link can have at most %d tags", maxTags).Over(0, maxTags)
			}
		}
	}
	return tags, nil
}

// Line returns one line of text in NFC. It turns each run of line breaks and tabs, which pasted text often has, into a space.
func Line(what, given string, maxLength int, tooLong code.Code) (string, error) {
	isBreak := func(r rune) bool { return strings.ContainsRune("\t\n\v\f\r\u0085\u2028\u2029", r) }
	text := norm.NFC.String(strings.Join(strings.FieldsFunc(trim(given), isBreak), " "))
	if err := checkText(what, text); err != nil {
		return "", err
	}
	if length := utf8.RuneCountInString(text); length > maxLength {
		return "", refuse(tooLong, "the %s has %d characters, and the limit is %d", what, length, maxLength).Over(length, maxLength)
	}
	return text, nil
}
