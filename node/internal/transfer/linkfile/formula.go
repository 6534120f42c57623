package linkfile

import "strings"

// guard puts an apostrophe before text that a spreadsheet would run. Text that
// looks guarded already gets one too, so that unguard is exact.
func guard(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

func unguard(cell string) string {
	if isFormula(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

func isFormula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, "' \t\r\n"), "=+-@＝＋－＠") == 0
}
