package local

import (
	"context"
	"iter"
	"os"

	"shepherd/internal/launch/harness"
	"shepherd/pane"
	"shepherd/tasks"
)

func (child) ReadConversation(ctx context.Context, name harness.Name, activity tasks.Activity, reading harness.Reading) iter.Seq2[harness.Entry, error] {
	return harness.ReadConversation(ctx, name, activity, reading)
}

func (c child) AttachWith(ctx context.Context, in, out *os.File, header <-chan string, conversation pane.Scrollback) error {
	defer c.keep()()
	return conversation.Attach(ctx, c.dir, in, out, header)
}
