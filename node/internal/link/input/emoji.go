package input

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Keyboards and chat apps differ in which emoji they follow with a variation selector,
// so one slug, to the eye, has several spellings.

// maxMixedEmoji is the most emoji for which every mix of with and without is tried.
const maxMixedEmoji = 3

// restyled returns the slugs with other selectors, the likeliest spellings of them all first.
func restyled(slugs []string) []string {
	var likely, unlikely []string
	for _, slug := range slugs {
		plain := []rune(strings.NewReplacer(string(emojiStyle), "", string(textStyle), "").Replace(slug))
		places := selectorPlaces(plain)
		if len(places) == 0 {
			continue
		}
		// Unicode's own spelling has a selector on just those that are text, and so narrow, without one.
		narrow := slices.DeleteFunc(slices.Clone(places), func(at int) bool { return uniseg.StringWidth(string(plain[at])) > 1 })
		likely = append(likely, withSelector(plain, narrow, emojiStyle), string(plain), withSelector(plain, places, emojiStyle))
		if len(places) <= maxMixedEmoji {
			for _, mix := range subsets(places) {
				unlikely = append(unlikely, withSelector(plain, mix, emojiStyle))
			}
		}
		unlikely = append(unlikely, withSelector(plain, places, textStyle))
	}
	return append(likely, unlikely...)
}

// selectorPlaces returns the indexes of the characters that a selector may follow.
func selectorPlaces(slug []rune) (places []int) {
	for at, r := range slug {
		next := runeAt(slug, at+1)
		pictograph := isEmoji(r) && !unicode.Is(unicode.Regional_Indicator, r) && !isSkinTone(r)
		if pictograph && !isSkinTone(next) && !isFlagTag(next) || isKeycapBase(r) && next == keycap {
			places = append(places, at)
		}
	}
	return places
}

func isSkinTone(r rune) bool { return '\U0001f3fb' <= r && r <= '\U0001f3ff' }

func withSelector(slug []rune, places []int, selector rune) string {
	slug = slices.Clone(slug)
	for _, at := range slices.Backward(places) {
		slug = slices.Insert(slug, at+1, selector)
	}
	return string(slug)
}

func subsets(places []int) [][]int {
	all := [][]int{nil}
	for _, at := range places {
		for _, subset := range all {
			all = append(all, append(slices.Clip(subset), at))
		}
	}
	return all
}
