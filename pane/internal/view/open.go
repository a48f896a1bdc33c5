// Package view shows a child on a person's terminal: Attach only looks, and Open also types.
package view

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/keyboard"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/profile"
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
	ctx    context.Context
	end    context.CancelCauseFunc
	viewer protocol.Viewer
	folder folder.Dir
	// call is nil during a cut, when keys are dropped.
	call    atomic.Pointer[client.Call]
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
	o := &opening{Terminal: t, ctx: ctx, end: end, viewer: thisViewer(), folder: f}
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
		return o.asker.take(input) && o.call.Load() != nil || ctx.Err() == nil
	})
	if err != nil {
		return false, err
	}
	defer func() {
		end(nil)
		o.asker.finish()
		o.console.ReleaseWith(&o.forNext)
	}()
	if err = o.connect(); errors.Is(err, protocol.ErrUnreachable) {
		err = nil
	} else if err != nil {
		end(err)
	}
	close(connected)
	if err != nil {
		return false, err
	}
	go func() {
		for {
			select {
			case <-resized:
				_ = protocol.SendJSON(o, protocol.KindResize, consoleSize(o.console))
				o.asker.ask(o.console) // it may be another font, or another client of tmux
			case <-ctx.Done():
				return
			}
		}
	}()
	return o.showOn(newDisplay(out))
}

func (o *opening) connect() error {
	viewer := o.viewer
	if o.folder.IsRemote() {
		viewer = o.folder.Disguise(viewer)
	}
	call, err := client.Dial(o.ctx, o.folder, protocol.Request{Op: protocol.OpView, Size: consoleSize(o.console), Viewer: viewer})
	if err == nil {
		if call.Limit = client.WhileRunning; o.Dedicated {
			call.Limit = client.Unlimited // a multiplexer's pane would close for good
		}
		o.call.Store(call)
	}
	return err
}

// Write sends frames to the holder.
func (o *opening) Write(frames []byte) (int, error) {
	if call := o.call.Load(); call != nil {
		return call.Write(frames)
	}
	return 0, protocol.ErrUnreachable
}

func (o *opening) press(typed []byte) {
	if o.ctx.Err() != nil {
		o.forNext = append(o.forNext, typed...)
		return
	}
	typed, after, detach := o.keys.Cut(typed, o.DetachKey)
	if len(typed) > 0 {
		_, _ = o.Write(frame.Append(nil, protocol.KindInput, typed))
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
	o.tellProfile()
}

func (o *opening) tellProfile() {
	if o.known != nil {
		_ = protocol.SendJSON(o, protocol.KindResize, protocol.TerminalChange{Size: consoleSize(o.console), Profile: new(o.known.WithTheme(o.Theme))})
	}
}

func (o *opening) showOn(display *display) (drawn bool, err error) {
	// What the terminal showed goes up into its scrollback, its title is kept for later, and it is to tell of new colours.
	_, err = io.WriteString(display, strings.Repeat("\n", consoleSize(o.console).Rows-1)+"\x1b[22;2t\x1b[?2031h")
	defer func() {
		// CAN ends any sequence that was cut short.
		_, _ = display.out.Write(append(display.appendRelease([]byte("\x18")), "\x1b[?2031l\x1b[23;2t\r\n\x1b[J"...))
	}()
	if err != nil {
		return false, err
	}
	told := false
	err = client.Outwait(o.ctx, func() (err error) {
		if o.call.Load() == nil {
			err = o.connect()
		}
		if err == nil {
			told, err = false, o.pass(display, &drawn)
		}
		if errors.Is(err, protocol.ErrUnreachable) && !told {
			told = true
			_, _ = display.Write(o.cutNote(err))
		}
		return err
	})
	return drawn, err
}

// pass shows what one connection brings.
func (o *opening) pass(display *display, drawn *bool) (err error) {
	call, isRemote := o.call.Load(), o.folder.IsRemote()
	defer call.Close()
	o.asker.locked(o.tellProfile)
	o.asker.ask(o.console)
	for err == nil {
		var output []byte
		if output, err = call.Receive(protocol.KindData); isRemote {
			output = screen.HarmlessView(output)
		}
		if err == nil && !copyInTmux(o.viewer, output) {
			// From here on it outwaits a stopped holder, as the person has a screen and can leave it.
			call.LiftLimit()
			*drawn = true
			_, err = display.Write(output)
		}
	}
	if errors.Is(err, protocol.ErrUnreachable) {
		o.call.Store(nil)
	}
	return err
}

// cutNote covers the top row until the next redraw.
func (o *opening) cutNote(cause error) []byte {
	host, _, _ := strings.Cut(cause.Error(), " ")
	note := picture.CropRow([]byte("\x1b[7m "+host+" is unreachable; waiting for it, and keys are dropped "), 0, consoleSize(o.console).Cols)
	return append(picture.AppendRowAt([]byte("\x1b7"), 0, note), "\x1b8"...)
}
