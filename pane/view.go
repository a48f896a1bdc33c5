package pane

import (
	"context"
	"os"

	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/view"
)

// Attach shows the child, live or ended, under a one-line header that starts with
// the latest text from header. The person can only scroll and leave. Nothing
// reads in after it returns.
func Attach(ctx context.Context, dir string, in, out *os.File, header <-chan string) error {
	return view.Attach(ctx, folder.Dir(dir), in, out, header)
}

// Open shows the child on a terminal and passes it the keys, until Ctrl-] or a
// signal detaches, which gives nil, or until ErrEnded or ErrLost.
func Open(ctx context.Context, dir string, in, out *os.File) error {
	return view.Open(ctx, folder.Dir(dir), in, out)
}
