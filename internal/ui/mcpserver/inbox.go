package mcpserver

import (
	"context"
	"sync"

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
	request := wire.InboxPageRequest{InboxRequest: wire.InboxRequest{Peek: a.Peek}, Size: pageSize}
	err = useMail(ctx, s.Client, wire.InboxPage, request, func(mail wire.Mail) (keep bool) {
		if text = "No unread messages."; len(mail.Messages) > 0 {
			text, keep = s.showMail(ctx, mail, a.Peek)
		}
		return keep
	})
	return text, err
}

// showMail returns a page of mail, in order. The messages that end on it count as read once the client has read it.
// Keep says that those are all the unread ones, so that the next call needs none of them.
func (s *server) showMail(ctx context.Context, mail wire.Mail, peek bool) (text string, keep bool) {
	var unread, reminders []wire.Message
	for _, m := range mail.Messages {
		if m.Delivery == mailbox.Queued {
			unread = append(unread, m)
		} else {
			reminders = append(reminders, m)
		}
	}
	var p page
	ended, shown := s.reading.fill(&p, unread)
	marks := !peek && len(unread) > 0
	if marks {
		callOf(ctx).OnRead = func() {
			s.reading.advance(unread, ended, shown)
			_ = s.MarkRead(s.working, unread[:ended]...) // at worst they are shown again
		}
	}
	if left := len(unread) - ended + mail.More; left > 0 {
		p.note("[Still unread, in whole or in part: %d. Call inbox, without peek, to read on.]", left)
		return p.String(), false
	}
	for i, m := range reminders {
		if m.Text = shorten(m.Text, reminderSize); !p.add("still unanswered: " + present.Message(m)) {
			p.note("[%d more questions are unanswered. Reply to these, and call inbox again.]", len(reminders)-i)
			break
		}
	}
	return p.String(), marks
}

// fill returns how many of the messages end on the page, and if it holds part of the next, where that part ends.
func (b *bookmarks) fill(p *page, mail []wire.Message) (ended, shown int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, m := range mail {
		whole, from, lead := present.Message(m), b.shown[m.ID], ""
		if from > 0 {
			lead = "[" + m.ID + " goes on]\n  "
		}
		if p.add(lead + whole[from:]) {
			continue
		}
		if i > 0 {
			return i, 0
		}
		part := prefix(whole[from:], partSize)
		p.add(lead + part)
		return 0, from + len(part)
	}
	return len(mail), 0
}

// advance moves the bookmarks past a page that fill made.
func (b *bookmarks) advance(mail []wire.Message, ended, shown int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range mail[:ended] {
		delete(b.shown, m.ID)
	}
	if shown > 0 {
		b.shown[mail[ended].ID] = shown
	}
}
