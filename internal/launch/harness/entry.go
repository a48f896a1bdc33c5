package harness

import (
	"fmt"
	"strings"
	"time"

	"shepherd/internal/launch/harness/adapter"
)

// The roles of entries; see package adapter.
const (
	UserRole      = adapter.UserRole
	AssistantRole = adapter.AssistantRole
	ToolRole      = adapter.ToolRole
	ErrorRole     = adapter.ErrorRole
	NoticeRole    = adapter.NoticeRole
)

// An Entry is one thing that was said or done in a conversation.
type Entry struct {
	adapter.Entry
	Place Place `json:"-"`
}

// A Place names an entry for as long as its transcript is remembered. It holds no path.
type Place string

// position is a Place taken apart: a transcript's checksum, where a line starts, and which of its entries.
type position struct {
	file  uint32
	line  int64
	index int
}

const placeFormat = "%08x.%d.%d"

func (p position) place() Place { return Place(fmt.Sprintf(placeFormat, p.file, p.line, p.index)) }

func (p Place) position() (at position, ok bool) {
	_, err := fmt.Sscanf(string(p), placeFormat, &at.file, &at.line, &at.index)
	return at, err == nil && at.line >= 0 && at.place() == p
}

func (p position) before(other position) bool {
	return p.line < other.line || p.line == other.line && p.index < other.index
}

// entriesOf leaves out what is blank. A line that is torn or foreign has none.
func entriesOf(h *adapter.Harness, line adapter.Line) (entries []adapter.Entry) {
	if line.Data == nil {
		return []adapter.Entry{{Role: NoticeRole, Text: fmt.Sprintf("A record of %d MiB was left out.", (line.End-line.Start)>>20)}}
	}
	found, stamp := h.ReadEntries(line.Data)
	for _, entry := range found {
		if entry.Text = strings.TrimRight(strings.TrimLeft(entry.Text, "\n"), " \t\r\n"); entry.Text != "" {
			_ = entry.At.UnmarshalText([]byte(stamp))
			if _, err := entry.At.MarshalText(); err != nil { // it reads some times that it will not write
				entry.At = time.Time{}
			}
			entries = append(entries, entry)
		}
	}
	return entries
}
