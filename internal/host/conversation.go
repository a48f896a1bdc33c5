package host

import (
	"context"
	"iter"
	"os"

	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/tasks"
)

// Conversation is what an agent and its user have said.
type Conversation interface {
	// ReadConversation has the meaning of package harness.
	ReadConversation(ctx context.Context, name harness.Name, activity tasks.Activity, reading harness.Reading) iter.Seq2[harness.Entry, error]
	// AttachWith is Terminal.Attach, with the conversation to scroll through.
	AttachWith(ctx context.Context, in, out *os.File, header <-chan string, conversation pane.Scrollback) error
}
