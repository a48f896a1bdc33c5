package mcpserver

import (
	"context"
	"sync"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/wire"
	"shepherd/mailbox"
)

const (
	// reminderSize is how much of a question is shown again once it has been read.
	reminderSize = 500
	// partSize leaves a page room for a heading.
	partSize = pageSize - 500
)

// bookmarks say how much of each long message has been shown. The message
// stays unread until all has, so another server would start it again.
type bookmarks struct {
	mu    sync.Mutex
	shown map[string]int
}

type inboxArguments struct {
	Peek bool `json:"peek,omitempty" jsonschema:"Leave the messages unread."`
}

func (s *server) inbox(ctx context.Context, a inboxArguments) (text string, err error) {
	err = client.Use(ctx, s.Client, wire.Inbox, wire.InboxRequest{Peek: a.Peek}, func(mail []wire.Message) error {
		if text = "No unread messages."; len(mail) > 0 {
			text = s.showMail(ctx, mail, a.Peek)
		}
		return nil
	})
	return text, err
}

// showMail returns a page of mail, in order, and marks as read the messages that end on it.
func (s *server) showMail(ctx context.Context, mail []wire.Message, peek bool) string {
	var unread, reminders []wire.Message
	for _, m := range mail {
		if m.Delivery == mailbox.Queued {
			unread = append(unread, m)
		} else {
			reminders = append(reminders, m)
		}
	}
	var p page
	peek = peek || ctx.Err() != nil
	ended := s.reading.fill(&p, unread, peek)
	if !peek {
		_ = s.MarkRead(ctx, unread[:ended]...) // at worst they are shown again
	}
	if left := len(unread) - ended; left > 0 {
		p.note("[Still unread, in whole or in part: %d. Call inbox, without peek, to read on.]", left)
		return p.String()
	}
	for i, m := range reminders {
		if m.Text = shorten(m.Text, reminderSize); !p.add("still unanswered: " + present.Message(m)) {
			p.note("[%d more questions are unanswered. Reply to these, and call inbox again.]", len(reminders)-i)
			break
		}
	}
	return p.String()
}

// fill returns how many of the messages end on the page.
func (b *bookmarks) fill(p *page, mail []wire.Message, peek bool) (ended int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.shown == nil {
		b.shown = map[string]int{}
	}
	for i, m := range mail {
		whole, from, lead := present.Message(m), b.shown[m.ID], ""
		if from > 0 {
			lead = "[" + m.ID + " goes on]\n  "
		}
		if p.add(lead + whole[from:]) {
			if !peek {
				delete(b.shown, m.ID)
			}
			continue
		}
		if i == 0 {
			part := prefix(whole[from:], partSize)
			if p.add(lead + part); !peek {
				b.shown[m.ID] = from + len(part)
			}
		}
		return i
	}
	return len(mail)
}
