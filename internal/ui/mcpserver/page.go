package mcpserver

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// pageSize bounds an answer, but for a line on how to get the rest. Codex cuts
// the middle out of a tool's output of more than about 10,000 bytes.
const pageSize = 9000

// prefix is as much of text as fits in limit bytes, in whole characters.
func prefix(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:max(limit, 0)]
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return prefix(text, limit) + "…"
}

// pageAt is the part of text from offset on that fits in limit bytes, and if
// that is not the last, how the call named gets the next.
func pageAt(text string, offset, limit int, call string) (part string, last bool, err error) {
	if offset > len(text) {
		return "", false, fmt.Errorf("offset %d is past the end: there are %d bytes", offset, len(text))
	}
	offset = len(prefix(text, offset))
	part = prefix(text[offset:], limit)
	if next := offset + len(part); next < len(text) {
		return fmt.Sprintf("%s\n[%d more bytes: call %s with offset %d]", part, len(text)-next, call, next), false, nil
	}
	return part, true, nil
}

// page is an answer made of whole items.
type page struct {
	items []string
	size  int
}

// add reports whether the item fitted.
func (p *page) add(item string) bool {
	if p.size+len(item) > pageSize {
		return false
	}
	p.note("%s", item)
	return true
}

// note adds a short line even to a full page.
func (p *page) note(format string, args ...any) {
	item := fmt.Sprintf(format, args...)
	p.items, p.size = append(p.items, item), p.size+len(item)+1
}

func (p *page) String() string { return strings.Join(p.items, "\n") }
