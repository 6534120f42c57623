package input

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
)

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
	blackFlag  = '\U0001f3f4'
	cancelTag  = '\U000e007f'
)

// strayCharacter finds the first character that a slug cannot hold. Invisible
// characters pass only where they change what is seen, so that two slugs do not
// differ by them alone.
func strayCharacter(slug string) (stray rune, found bool) {
	var previous rune
	for i, r := range slug {
		if !isPlainCharacter(r) {
			_, size := utf8.DecodeRuneInString(slug[i:])
			next, _ := utf8.DecodeRuneInString(slug[i+size:])
			if !fitsBetween(previous, r, next) {
				return r, true
			}
		}
		previous = r
	}
	return 0, false
}

func isPlainCharacter(r rune) bool {
	return isASCIILetter(r) || isASCIIDigit(r) || r == '/' || strings.ContainsRune(slugPunctuation, r)
}

func fitsBetween(previous, r, next rune) bool {
	switch {
	case r == emojiStyle:
		return isEmoji(previous) || isKeycapBase(previous) && next == keycap
	case r == textStyle:
		return isEmoji(previous)
	case r == keycap:
		return isKeycapBase(previous) || previous == emojiStyle
	case r == joiner:
		return (isEmoji(previous) || previous == emojiStyle) && isEmoji(next) || isVirama(previous)
	case r == nonJoiner: // part of the spelling of Persian and Indic words
		return unicode.Is(unicode.Arabic, previous) && unicode.Is(unicode.Arabic, next) || isVirama(previous)
	case isFlagTag(r): // the flags of England, Scotland and Wales
		return (previous == blackFlag || isFlagTag(previous)) && (isFlagTag(next) || next == cancelTag)
	case r == cancelTag:
		return isFlagTag(previous)
	case unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector):
		return false
	case unicode.In(r, unicode.Mn, unicode.Mc):
		return unicode.In(previous, unicode.L, unicode.Mn, unicode.Mc) && previous != emojiStyle && previous != textStyle ||
			previous == joiner || previous == nonJoiner
	}
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl) || isEmoji(r)
}

func isKeycapBase(r rune) bool { return isASCIIDigit(r) || r == '*' }
func isFlagTag(r rune) bool    { return '\U000e0030' <= r && r <= '\U000e007a' }

func isVirama(r rune) bool {
	const viramaClass = 9
	return norm.NFC.PropertiesString(string(r)).CCC() == viramaClass
}

// isEmoji reports pictographs, skin tones and the halves of flags. Go has no
// table of pictographs, but they are the visible characters that a joiner binds
// to another pictograph. That takes in the places kept for future emoji.
func isEmoji(r rune) bool {
	if r < utf8.RuneSelf || unicode.In(r, unicode.M, unicode.Cf) {
		return false
	}
	return unicode.Is(unicode.Regional_Indicator, r) || uniseg.GraphemeClusterCount("🍕\u200d"+string(r)) == 1
}

// withoutInvisible drops the invisible characters that a slug could not hold where
// they stand, such as the soft hyphens that a mail program puts into a long word.
func withoutInvisible(text string) string {
	given := []rune(text)
	kept := make([]rune, 0, len(given))
	for i, r := range given {
		if !IsInvisible(r) || fitsBetween(runeAt(kept, len(kept)-1), r, runeAt(given, i+1)) {
			kept = append(kept, r)
		}
	}
	return string(kept)
}

// IsInvisible reports a character that takes no room and shows nothing by itself.
func IsInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// runeAt returns 0 beyond either end.
func runeAt(text []rune, i int) rune {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}
