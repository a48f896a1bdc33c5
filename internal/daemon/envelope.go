package daemon

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"shepherd/internal/text/plain"
	"shepherd/mailbox"
)

// envelope is a message as it is typed. The mark in front keeps it from being
// read as a command, and the line behind from ending in a completion.
func envelope(m *mailbox.Message) string {
	switch m.Kind {
	case mailbox.Task:
		return taskEnvelope(m.Task, m.FromName, m.Text)
	case mailbox.Question:
		return wrap(fmt.Sprintf("Question %s from %s:", m.ID, m.FromName), m.Text,
			fmt.Sprintf(`Answer with: shepherd reply %s "ANSWER"`, m.ID))
	case mailbox.Reply:
		return wrap(fmt.Sprintf("Reply %s from %s to your question %s:", m.ID, m.FromName, m.ReplyTo), m.Text,
			"That needs no answer; carry on.")
	case mailbox.Notice:
		return wrap(fmt.Sprintf("Notice %s from shepherd:", m.ID), m.Text, "That needs no answer.")
	default:
		return wrap(fmt.Sprintf("Note %s from %s:", m.ID, m.FromName), m.Text,
			fmt.Sprintf(`If it needs an answer: shepherd send %s "TEXT"`, m.FromName))
	}
}

func taskEnvelope(id, from, text string) string {
	return wrap(fmt.Sprintf("Task %s from %s:", id, from), text,
		fmt.Sprintf(`When it is finished: shepherd done --task %s "RESULT"`, id))
}

// mark matches "[shepherd]", whatever is hidden between its letters.
var mark = sync.OnceValue(func() *regexp.Regexp {
	const unseen = `[\s\pZ\pC\pM]*`
	return regexp.MustCompile(`(?i)\[(` + unseen + strings.Join(strings.Split("shepherd", ""), unseen) + unseen + `)\]`)
})

// wrap defuses the mark within the body, so that only Shepherd's own lines carry it.
func wrap(header, body, footer string) string {
	return "[shepherd] " + header + "\n" + mark().ReplaceAllString(plain.Text(body), "($1)") + "\n[shepherd] " + footer
}
