package dashboard

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/statusline"
)

// A conversation is read a batch at a time, so that its length does not matter.
const (
	batchEntries = 200
	batchBytes   = 256 << 10
)

// reading is the stretch of a conversation that a page holds.
type reading struct {
	session      session.Session
	conversation session.Conversation
	first, last  harness.Entry
	// hasOlder and hasNewer say that there is more beyond them, and busy that some is on its way.
	hasOlder, hasNewer, busy bool
}

// batch is some entries, oldest first, with the one before them and whether more lie beyond.
type batch struct {
	previous harness.Entry
	entries  []harness.Entry
	more     bool
}

func (m *model) readConversation(row present.Row) tea.Cmd {
	s := m.in(row.Herd)
	saw := func() tea.Msg { s.Saw(m.ctx, row.Child); return nil }
	return tea.Batch(saw, m.openPage(row, "conversation of "+row.Name).readFrom(s, true))
}

// readFrom starts afresh at the end of the conversation, or at its beginning.
func (p *page) readFrom(s session.Session, end bool) tea.Cmd {
	r := &reading{session: s, busy: true}
	p.reading = r
	return p.fill(func(ctx context.Context) (update, error) {
		conversation, err := s.Conversation(ctx, p.child)
		if err != nil {
			return nil, err
		}
		found, err := readBatch(ctx, conversation, harness.Entry{}, end)
		return func(m *model) tea.Cmd {
			if p.reading != r {
				return nil
			}
			p.set(found.text(m.style), end)
			r.conversation, r.hasOlder, r.hasNewer, r.busy = conversation, end && found.more, !end && found.more, false
			r.first, r.last = found.ends()
			return nil
		}, err
	})
}

// readAhead fetches more once the person has scrolled near an end of what the page holds.
func (p *page) readAhead(height int) tea.Cmd {
	r := p.reading
	if r == nil || r.busy {
		return nil
	}
	older, from := r.hasOlder && p.top < 2*height, r.last
	if older {
		from = r.first
	} else if !r.hasNewer || p.top+3*height < len(p.lines) {
		return nil
	}
	r.busy = true
	return p.fill(func(ctx context.Context) (update, error) {
		found, err := readBatch(ctx, r.conversation, from, older)
		return func(m *model) tea.Cmd {
			if p.reading != r {
				return nil
			}
			p.extend(found.text(m.style), older)
			first, last := found.ends()
			if r.busy = false; older {
				r.first, r.hasOlder = first, found.more
			} else {
				r.last, r.hasNewer = last, found.more
			}
			return nil
		}, err
	})
}

// readBatch reads what lies beyond an entry, or with none, from the far end.
func readBatch(ctx context.Context, conversation session.Conversation, beyond harness.Entry, older bool) (b batch, _ error) {
	size := 0
	for entry, err := range conversation.Read(ctx, harness.Reading{From: beyond.Place, Backwards: older}) {
		if err != nil {
			return b, err
		}
		if len(b.entries) == batchEntries || size > batchBytes {
			b.previous, b.more = entry, true
			break
		}
		if entry.Place != beyond.Place {
			entry.Text = plain.Clip(entry.Text, batchBytes)
			b.entries, size = append(b.entries, entry), size+len(entry.Text)
		}
	}
	if older {
		slices.Reverse(b.entries)
	} else {
		b.previous = beyond
	}
	return b, nil
}

func (b batch) ends() (first, last harness.Entry) {
	if len(b.entries) == 0 {
		return first, last
	}
	return b.entries[0], b.entries[len(b.entries)-1]
}

func (b batch) text(style statusline.Style) (lines []string) {
	previous := b.previous
	for _, entry := range b.entries {
		lines = append(lines, splitLines(present.Passage(previous, entry, style.Format == statusline.ANSI))...)
		previous = entry
	}
	return lines
}
