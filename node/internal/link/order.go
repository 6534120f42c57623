package link

import "cmp"

// maxSortBytes is how much of a text decides its place. It bounds a Result.
const maxSortBytes = 500

// SortField is what an Order goes by.
type SortField int

// The fields. Text is compared by code point, without regard to the case of ASCII letters.
const (
	ByCreation SortField = iota // in the trash, by deletion
	BySlug                      // the one that the link is shown under
	ByDestination
	ByTitle
)

// Order is an order of links, with ties in the order of their keys. The zero value is that of the index: newest first.
type Order struct {
	By        SortField
	Ascending bool
}

// Position returns a string that sorts as the link does. Under the zero Order it is what follows a list's prefix in the index.
func (o Order) Position(l *Link) string { return string(l.AppendKey(o.appendSortKey(nil, l))) }

func (o Order) appendSortKey(position []byte, l *Link) []byte {
	start, reversed := len(position), !o.Ascending
	switch o.By {
	case BySlug:
		position = appendSortText(position, cmp.Or(l.Renamed, l.Slug))
	case ByDestination:
		position = appendSortText(position, l.Destination)
	case ByTitle:
		position = appendSortText(position, l.Title)
	default:
		at := l.CreatedAt
		if l.Deleted {
			at = l.DeletedAt
		}
		position, reversed = appendNewestFirst(position, at), o.Ascending
	}
	for i := start; reversed && i < len(position); i++ {
		position[i] = ^position[i]
	}
	return position
}

// appendSortText ends the text with a zero byte, so that it sorts before any that it starts.
func appendSortText(position []byte, text string) []byte {
	start := len(position)
	position = append(position, text[:min(len(text), maxSortBytes)]...)
	lowerASCII(position[start:])
	return append(position, 0)
}
