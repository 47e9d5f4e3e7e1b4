package table

import (
	"strconv"
	"strings"
)

// textMark makes a spreadsheet take a cell for text.
const textMark = "'"

// Escape keeps a spreadsheet from running text as a formula or rewriting it as a number,
// and a Reader from taking it for a comment or an empty row.
func Escape(text string) string {
	if needsMark(text) {
		return textMark + text
	}
	return text
}

// Unescape undoes Escape.
func Unescape(cell string) string {
	if text, marked := strings.CutPrefix(cell, textMark); marked && needsMark(text) {
		return text
	}
	return cell
}

func needsMark(text string) bool {
	// A spreadsheet gives back 17 as it was, but not 017 or 1e7.
	if whole, err := strconv.ParseUint(text, 10, 32); err == nil {
		return strconv.FormatUint(whole, 10) != text
	}
	return strings.IndexAny(text, "=+-@#\r"+textMark+delimiters) == 0 || (IsNumber(text) && strings.ContainsAny(text, "0123456789"))
}
