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
	return view.Attach(ctx, folder.Dir(dir), in, out, header, nil)
}

// Scrollback gives a child's conversation a passage at a time: the one older or
// newer than that with the mark from. With no mark, older gives the last and newer
// the first. Where there is none, its mark is empty. A line of the text may start
// with an SGR style, and must hold no other control character than tabs.
type Scrollback func(ctx context.Context, from string, older bool) (text, mark string)

// Attach is the function Attach, with s in place of the history of a child that fills the screen or has ended.
func (s Scrollback) Attach(ctx context.Context, dir string, in, out *os.File, header <-chan string) error {
	return view.Attach(ctx, folder.Dir(dir), in, out, header, view.Scrollback(s))
}

// Open shows the child on a terminal and passes it the keys, until Ctrl-] or a
// signal detaches, which gives nil, or until ErrEnded or ErrLost. A child that
// has ended leaves its last screen on the terminal.
func Open(ctx context.Context, dir string, in, out *os.File) error {
	return Terminal{}.Open(ctx, dir, in, out)
}
