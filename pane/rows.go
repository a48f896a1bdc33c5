package pane

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"shepherd/pane/internal/screen"
)

// Rows are stored and sent as text with SGR styles, one to a line. A row that
// goes on in the next has a carriage return before its newline.

func endRow(dst []byte, wrapped bool) []byte {
	if wrapped {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}

func appendRows(dst []byte, s *screen.Screen) []byte {
	_, rows := s.Size()
	for y := range rows {
		dst = endRow(s.AppendRow(dst, y))
	}
	return dst
}

func splitRows(rows []byte) [][]byte {
	var split [][]byte
	for row := range bytes.Lines(rows) {
		split = append(split, bytes.TrimRight(row, "\r\n"))
	}
	return split
}

// plainLines gives rows without their styles, wrapped ones joined, and without blank lines at the end.
func plainLines(rows []byte) []string {
	var lines []string
	var line []byte
	for row := range bytes.Lines(rows) {
		line = screen.Plain(line, bytes.TrimRight(row, "\r\n"))
		if !bytes.HasSuffix(row, []byte("\r\n")) {
			lines, line = append(lines, string(bytes.TrimRight(line, " "))), line[:0]
		}
	}
	if len(line) > 0 {
		lines = append(lines, string(line))
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// lastLineOf writes the last line that is not blank over buffer, as plain text of bounded length.
func lastLineOf(buffer, rows []byte) []byte {
	for len(rows) > 0 {
		start := len(rows)
		for {
			start = bytes.LastIndexByte(rows[:start-1], '\n') + 1
			if !bytes.HasSuffix(rows[:start], []byte("\r\n")) {
				break
			}
		}
		buffer = buffer[:0]
		for row := range bytes.Lines(rows[start:]) {
			buffer = screen.Plain(buffer, bytes.TrimRight(row, "\r\n"))
		}
		if line := bytes.TrimRight(buffer, " "); len(line) > 0 {
			return firstBytes(line, maxLastLine)
		}
		rows = rows[:start]
	}
	return buffer[:0]
}

// cursorLine is the text of the line that the cursor is on, with the blanks before the cursor.
func cursorLine(s *screen.Screen) string {
	x, y := s.Cursor()
	row, _ := s.AppendRow(nil, y)
	line := padToCursor(screen.Plain(nil, row), x)
	for y--; y >= 0 && len(line) < maxReportText; y-- {
		row, wrapped := s.AppendRow(row[:0], y)
		if !wrapped {
			break
		}
		line = append(screen.Plain(nil, row), line...)
	}
	return string(line)
}

func padToCursor(plain []byte, x int) []byte {
	return append(plain, strings.Repeat(" ", max(x-displaywidth.Bytes(plain), 0))...)
}

// printable makes text valid UTF-8 on one line, without control characters.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, text)
}

func firstBytes[Text string | []byte](text Text, limit int) Text {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func lastBytes(text string, limit int) string {
	start := max(len(text)-limit, 0)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
