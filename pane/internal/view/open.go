// Package view shows a child on a person's terminal: Attach only looks, and Open also types.
package view

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
	"shepherd/pane/internal/screen"
	"shepherd/pane/internal/tty"
)

// errDetached is why a view ends that the person left.
var errDetached = errors.New("detached")

// viewContext ends a view by its own way out, which restores the terminal, on
// a signal that would kill it. It also gives the changes of the terminal's size.
func viewContext(parent context.Context) (ctx context.Context, end context.CancelCauseFunc, resized <-chan os.Signal) {
	ctx, cancel := context.WithCancelCause(parent)
	fatal, resizes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(fatal, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	signal.Notify(resizes, syscall.SIGWINCH)
	go func() {
		select {
		case <-fatal:
			cancel(errDetached)
		case <-ctx.Done():
		}
		signal.Stop(fatal)
		signal.Stop(resizes)
	}()
	return ctx, cancel, resizes
}

func unlessDetached(err error) error {
	if errors.Is(err, errDetached) {
		return nil
	}
	return err
}

func consoleSize(console *tty.Console) protocol.Size {
	cols, rows := console.Size()
	return protocol.Size{Cols: cols, Rows: rows}
}

// Open is pane.Open.
func Open(ctx context.Context, f folder.Dir, in, out *os.File) error {
	drawn, err := openLive(ctx, f, in, out)
	if !drawn && errors.Is(err, protocol.ErrEnded) {
		// A child that ends at once often says why.
		if shot, err := client.Snapshot(ctx, f); err == nil {
			_, _ = out.WriteString(strings.Join(append(picture.PlainLines(shot.Text), ""), "\n"))
		}
	}
	return unlessDetached(err)
}

func openLive(ctx context.Context, f folder.Dir, in, out *os.File) (drawn bool, err error) {
	ctx, end, resized := viewContext(ctx)
	defer end(nil)
	// Keys that come before the connection wait for it.
	var c *client.Call
	connected := make(chan struct{})
	var keys keyboard.Decoder
	console, err := tty.TakeConsole(in, out, func(typed []byte) bool {
		<-connected
		typed, detach := cutAtDetach(&keys, typed)
		if c != nil && len(typed) > 0 {
			_, _ = c.Write(frame.Append(nil, protocol.KindInput, typed))
		}
		if detach {
			end(errDetached)
		}
		return !detach
	})
	if err != nil {
		return false, err
	}
	defer console.Release()
	c, err = client.Dial(ctx, f, protocol.Request{Op: protocol.OpView, Size: consoleSize(console), Viewer: thisViewer()})
	close(connected)
	if err != nil {
		return false, err
	}
	defer c.Close()
	c.Limit = client.WhileRunning
	go func() {
		for {
			select {
			case <-resized:
				_ = protocol.SendJSON(c, protocol.KindResize, consoleSize(console))
			case <-ctx.Done():
				return
			}
		}
	}()
	return showOn(c, out, consoleSize(console).Rows)
}

// cutAtDetach returns what was typed before Ctrl-], and whether that or the end of input came.
func cutAtDetach(keys *keyboard.Decoder, typed []byte) (before []byte, detach bool) {
	before, detach = typed, len(typed) == 0
	keys.Feed(typed, func(key keyboard.Key, offset int) {
		if !detach && key == (keyboard.Key{Code: ']', With: keyboard.Ctrl}) {
			before, detach = typed[:offset], true
		}
	})
	return before, detach
}

func showOn(c *client.Call, out *os.File, rows int) (drawn bool, err error) {
	// What the terminal showed goes up into its scrollback, and its title is kept for later.
	_, err = out.WriteString(strings.Repeat("\n", rows) + "\x1b[22;2t")
	defer func() {
		// CAN ends any sequence that was cut short.
		release := screen.New(1, 1, picture.NopHost{}).AppendRelease([]byte("\x18"))
		_, _ = out.Write(append(release, "\x1b[23;2t\r\n\x1b[J"...))
	}()
	for err == nil {
		var output []byte
		if output, err = c.Receive(protocol.KindData); err == nil {
			// From here on it outwaits a stopped holder: it may be a multiplexer's pane, which would close for good.
			c.LiftLimit()
			drawn = true
			_, err = out.Write(output)
		}
	}
	return drawn, err
}
