package present

import (
	"fmt"
	"strings"

	"shepherd/internal/wire"
	"shepherd/mailbox"
)

// Heading names a message's kind, id and sender, and says how to answer it.
func Heading(m wire.Message) string {
	heading := fmt.Sprintf("%s %s from %s", m.Kind, m.ID, m.From)
	switch {
	case m.Kind == mailbox.Task:
		return heading + "; finish with: shepherd done --task " + m.Task + " RESULT"
	case m.Pending:
		return heading + "; answer with: shepherd reply " + m.ID + " TEXT"
	case m.ReplyTo != "":
		return heading + ", about " + m.ReplyTo
	default:
		return heading
	}
}

// Message is a message's text under its heading, indented so that no line of it can pass for one.
func Message(m wire.Message) string {
	return Heading(m) + "\n  " + strings.ReplaceAll(strings.TrimRight(m.Text, "\n"), "\n", "\n  ")
}

// Receipt says how far a message has got.
func Receipt(m wire.Message) string {
	if m.Reason == "" {
		return string(m.Delivery)
	}
	return string(m.Delivery) + ": " + m.Reason
}
