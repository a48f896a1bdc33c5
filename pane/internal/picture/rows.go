package picture

import (
	"bytes"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
)

const maxLastLine = 960

// Rows are stored and sent as text with SGR styles, one to a line. A row that
// goes on in the next has a carriage return before its newline.

// EndRow ends the row at the end of dst.
func EndRow(dst []byte, wrapped bool) []byte {
	if wrapped {
		dst = append(dst, '\r')
	}
	return append(dst, '\n')
}

// AppendRows adds all of a screen's rows to dst.
func AppendRows(dst []byte, s *screen.Screen) []byte {
	_, rows := s.Size()
	for y := range rows {
		dst = EndRow(s.AppendRow(dst, y))
	}
	return dst
}

// SplitRows gives each row without its ending.
func SplitRows(rows []byte) [][]byte {
	var split [][]byte
	for row := range bytes.Lines(rows) {
		split = append(split, bytes.TrimRight(row, "\r\n"))
	}
	return split
}

// PlainLines gives rows without their styles, wrapped ones joined, and without blank lines at the end.
func PlainLines(rows []byte) []string {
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

// LastLineOf writes the last line that is not blank over buffer, as plain text of bounded length.
func LastLineOf(buffer, rows []byte) []byte {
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
			return protocol.FirstBytes(line, maxLastLine)
		}
		rows = rows[:start]
	}
	return buffer[:0]
}

// CursorLine is the text of the line that the cursor is on, with the blanks before the cursor.
func CursorLine(s *screen.Screen) string {
	x, y := s.Cursor()
	row, _ := s.AppendRow(nil, y)
	line := PadToCursor(screen.Plain(nil, row), x)
	for y--; y >= 0 && len(line) < protocol.MaxReportText; y-- {
		row, wrapped := s.AppendRow(row[:0], y)
		if !wrapped {
			break
		}
		line = append(screen.Plain(nil, row), line...)
	}
	return string(line)
}

// PadToCursor adds blanks to a row up to column x.
func PadToCursor(plain []byte, x int) []byte {
	return append(plain, strings.Repeat(" ", max(x-displaywidth.Bytes(plain), 0))...)
}
