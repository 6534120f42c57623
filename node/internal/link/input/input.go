// Package input is the one validator of what users type or import:
// destinations, slugs, times, titles, tags and hosts. Each function returns the
// form to store, which it would accept again unchanged, or an *Error. It
// imports only package code of this project.
package input

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slugring/slugring/node/internal/problem/code"
)

// Error is a refusal. Its text names the cause, and is meant for the user.
type Error struct {
	Code   code.Code
	Values code.Values
	reason string
}

func (e *Error) Error() string { return e.reason }

func refuse(cause code.Code, format string, args ...any) *Error {
	return &Error{Code: cause, reason: fmt.Sprintf(format, args...)}
}

// about names the text at fault.
func (e *Error) about(text string) *Error {
	if e.Values.Value = fmt.Sprintf("%.*s", shownLength, text); e.Values.Value != text {
		e.Values.Value += "…"
	}
	return e
}

// over gives the length that was refused, and its limit.
func (e *Error) over(length, limit int) *Error {
	e.Values.Length, e.Values.Limit = length, limit
	return e
}

// shownLength bounds the part of a user's text that a refusal repeats, in code points.
const shownLength = 60

// quoted shows the start of a user's text in a message.
func quoted(text string) string {
	if utf8.RuneCountInString(text) > shownLength {
		return fmt.Sprintf("%.*q...", shownLength, text)
	}
	return fmt.Sprintf("%q", text)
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
			return refuse(code.ControlCharacter, "the %s holds the control character %U", what, r).about(fmt.Sprintf("%U", r))
		}
	}
	return nil
}

func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isASCIIDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isNotASCII(r rune) bool    { return r >= utf8.RuneSelf }
