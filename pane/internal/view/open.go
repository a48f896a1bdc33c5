// Package view shows a child on a person's terminal: Attach only looks, and Open also types.
package view

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/profile"
	"shepherd/pane/internal/protocol"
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

// Open is pane.Terminal.Open.
func (t Terminal) Open(ctx context.Context, f folder.Dir, in, out *os.File) error {
	drawn, err := t.openLive(ctx, f, in, out)
	if !drawn && errors.Is(err, protocol.ErrEnded) {
		// A child that ends at once often says why.
		if shot, err := client.Snapshot(ctx, f); err == nil {
			_, _ = out.WriteString(strings.Join(append(picture.PlainLines(shot.Text), ""), "\n"))
		}
	}
	return unlessDetached(err)
}

// opening is a writable view.
type opening struct {
	Terminal
	ctx     context.Context
	end     context.CancelCauseFunc
	viewer  protocol.Viewer
	call    *client.Call
	console *tty.Console
	asker   asker

	// These are the asker's to use.
	keys    keyboard.Decoder
	known   *profile.Profile
	forNext []byte // keys that came after the view had ended
}

func (t Terminal) openLive(ctx context.Context, f folder.Dir, in, out *os.File) (drawn bool, err error) {
	ctx, end, resized := viewContext(ctx)
	defer end(nil)
	o := &opening{Terminal: t, ctx: ctx, end: end, viewer: thisViewer()}
	o.viewer.Dedicated = t.Dedicated
	o.asker.out, o.asker.memory, o.asker.keys, o.asker.learned = out, t.Memory, o.press, o.learn
	o.asker.survey.Lasting = t.Dedicated
	// Keys that come before the connection wait for it.
	connected := make(chan struct{})
	o.console, err = tty.TakeConsole(in, out, func(input []byte) bool {
		<-connected
		if len(input) == 0 {
			end(errDetached)
			o.asker.giveUp(nil)
			return false
		}
		return o.asker.take(input) && o.call != nil || ctx.Err() == nil
	})
	if err != nil {
		return false, err
	}
	defer func() {
		end(nil)
		o.asker.finish()
		o.console.ReleaseWith(&o.forNext)
	}()
	if o.call, err = client.Dial(ctx, f, protocol.Request{Op: protocol.OpView, Size: consoleSize(o.console), Viewer: o.viewer}); err != nil {
		end(err)
	}
	close(connected)
	if err != nil {
		return false, err
	}
	defer o.call.Close()
	o.call.Limit = client.WhileRunning
	go func() {
		for {
			select {
			case <-resized:
				_ = protocol.SendJSON(o.call, protocol.KindResize, consoleSize(o.console))
				o.asker.ask(o.console) // it may be another font, or another client of tmux
			case <-ctx.Done():
				return
			}
		}
	}()
	return o.showOn(newDisplay(out))
}

func (o *opening) press(typed []byte) {
	if o.ctx.Err() != nil {
		o.forNext = append(o.forNext, typed...)
		return
	}
	typed, after, detach := o.keys.Cut(typed, o.DetachKey)
	if len(typed) > 0 {
		_, _ = o.call.Write(frame.Append(nil, protocol.KindInput, typed))
	}
	if detach {
		o.forNext = append(o.forNext, after...)
		o.end(errDetached)
	}
}

func (o *opening) learn(found profile.Profile) {
	if o.known != nil && o.known.Colors.Background == found.Colors.Background {
		found.Colors.Cursor = o.known.Colors.Cursor // by now it may be the child's
	}
	if o.known != nil && *o.known == found {
		return
	}
	if o.known = &found; found.Colors.Background != "" {
		o.Memory.Keep(&found, 0)
	}
	change := protocol.TerminalChange{Size: consoleSize(o.console), Profile: new(found.WithTheme(o.Theme))}
	_ = protocol.SendJSON(o.call, protocol.KindResize, change)
}

func (o *opening) showOn(display *display) (drawn bool, err error) {
	// What the terminal showed goes up into its scrollback, its title is kept for later, and it is to tell of new colours.
	_, err = io.WriteString(display, strings.Repeat("\n", consoleSize(o.console).Rows-1)+"\x1b[22;2t\x1b[?2031h")
	defer func() {
		// CAN ends any sequence that was cut short.
		_, _ = display.out.Write(append(display.appendRelease([]byte("\x18")), "\x1b[?2031l\x1b[23;2t\r\n\x1b[J"...))
	}()
	o.asker.ask(o.console)
	for err == nil {
		var output []byte
		if output, err = o.call.Receive(protocol.KindData); err == nil && !copyInTmux(o.viewer, output) {
			// From here on it outwaits a stopped holder: it may be a multiplexer's pane, which would close for good.
			o.call.LiftLimit()
			drawn = true
			_, err = display.Write(output)
		}
	}
	return drawn, err
}
