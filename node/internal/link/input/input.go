// Package input is the one validator of what users type or import:
// destinations, slugs, times, titles, tags and hosts. Each function returns the
// form to store, which it would accept again unchanged, or a refusal. It does no I/O.
package input

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

func refuse(cause code.Code, format string, args ...any) *refusal.Error {
	return refusal.BadInput(format, args...).WithCode(cause)
}

func trim(text string) string { return strings.TrimFunc(text, isPadding) }

// isPadding reports white space, and the invisible marks that copying from a
// document or a chat leaves around a value.
func isPadding(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsSpace(r)
	}
	return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\ufeff' || r == '\u200b' || r == '\u2060'
}

// checkText refuses what has no place in one line of text.
func checkText(what, text string) error {
	if !utf8.ValidString(text) {
		return refuse(code.NotUTF8, "the %s is not valid UTF-8", what)
	}
	for _, r := range text {
		if unicode.IsControl(r) {
			return refuse(code.ControlCharacter, "the %s holds the control character %U", what, r).About(fmt.Sprintf("%U", r))
		}
	}
	return nil
}

func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isASCIIDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isNotASCII(r rune) bool    { return r >= utf8.RuneSelf }
