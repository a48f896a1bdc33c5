package pane

import (
	"context"
	"errors"

	"shepherd/pane/internal/client"
	"shepherd/pane/internal/folder"
	"shepherd/pane/internal/proc"
	"shepherd/pane/internal/protocol"
)

// Link follows a child's status. While one is open, the holder does not run Spec.Revive.
type Link struct {
	folder folder.Dir
	call   *client.Call // nil if the child had already ended
	begun  bool
	last   Status
}

// Supervise links to a child, which may have ended. It returns ErrLost if there
// is neither a holder nor a recorded exit.
func Supervise(dir string) (*Link, error) {
	return link(dir, protocol.Request{Op: protocol.OpSupervise})
}

// Adopt is Supervise for the one who records the exit. Unless that is followed
// by Confirm, the holder runs Spec.Revive before it leaves.
func Adopt(dir string) (*Link, error) {
	return link(dir, protocol.Request{Op: protocol.OpSupervise, Confirm: true})
}

func link(dir string, r protocol.Request) (*Link, error) {
	c, err := client.Dial(context.Background(), folder.Dir(dir), r)
	if err != nil && !errors.Is(err, ErrEnded) {
		return nil, err
	}
	if c != nil {
		c.Limit = client.Unlimited
	}
	return &Link{folder: folder.Dir(dir), call: c}, nil
}

// Next returns the present status the first time, and afterwards waits for it to
// change; changes between calls are coalesced. After an exit it returns that
// status again. It returns ErrLost if the holder dies without recording one.
func (l *Link) Next() (Status, error) {
	if l.call == nil {
		return l.savedStatus()
	}
	if l.last.Exit != nil {
		return l.last, nil
	}
	if l.begun {
		l.call.More()
	}
	status, err := client.Answer[Status](l.call)
	if errors.Is(err, ErrEnded) {
		return l.savedStatus()
	}
	if !l.begun && err == nil && status.Exit == nil {
		child, _ := proc.Identify(status.PID)
		status.Exiting = !child.Alive()
	}
	l.begun, l.last = true, status
	return status, err
}

func (l *Link) savedStatus() (Status, error) {
	s, err := l.folder.FinalStatus()
	r := s.Report
	report := Report{r.Seq, State(r.State), Source(r.Source), r.Kind, r.Text, r.Turns, r.TurnEnd, r.OwnTurn}
	return Status{s.PID, report, s.UnsentLine, (*Exit)(s.Exit), false}, err
}

// Confirm tells the holder that the exit has been dealt with.
func (l *Link) Confirm() {
	if l.call != nil {
		l.call.More()
	}
}

// Close drops the link, and makes a waiting Next fail.
func (l *Link) Close() error {
	if l.call == nil {
		return nil
	}
	return l.call.Close()
}

// End asks the holder to end the child, and returns at once. The child gets
// SIGHUP, then SIGTERM, and SIGKILL after Spec.CloseGrace. On Linux so do all its
// descendants, but for a daemon, holder, tmux or zellij server and what runs below it.
func End(dir string) error {
	if _, err := client.Ask[struct{}](dir, protocol.Request{Op: protocol.OpEnd}); !client.IsOver(err) {
		return err
	}
	return nil
}

// Wake sends SIGCONT to the child's holder, in case it is stopped. Without a holder it does nothing.
func Wake(dir string) error { return client.Wake(folder.Dir(dir)) }

// Tell states, on the child's behalf, what its process is doing.
func Tell(dir string, state State, text string) (Report, error) {
	return client.Ask[Report](dir, protocol.Request{Op: protocol.OpTell, State: protocol.State(state), Text: []byte(protocol.ReportText(text))})
}

// Keys are keys to press: first Text, as it is, and then Names.
type Keys struct {
	Names  []string // as tmux names them
	Text   string
	Dialog uint64 // if not zero, the Report.Seq of a dialog that must still be showing
	// ByProgram says that no person pressed them, so a turn that they begin is not a person's own.
	ByProgram bool
}

// Press presses keys as a person would, all or none, and at an agent's dialog
// once that is a second old. Its errors include ErrUnknownKey and ErrEnded.
func Press(dir string, keys Keys) error {
	_, err := client.Ask[struct{}](dir, protocol.Request{Op: protocol.OpPress, Keys: keys.Names, Text: []byte(keys.Text), Dialog: keys.Dialog, ByProgram: keys.ByProgram})
	return err
}

// Typing is a message to type and submit.
type Typing struct {
	ID, Text string
	Force    bool // type although the child has no source of state
}

// Outcome is what became of a Typing.
type Outcome string

// The outcomes.
const (
	Held        Outcome = "held" // nothing was typed; try again at the next Status
	Delivered   Outcome = "delivered"
	Unconfirmed Outcome = "unconfirmed" // typed, but the child was not seen to take it
)

// Typed is an Outcome and, unless it is Delivered, the reason for it.
type Typed struct {
	Outcome Outcome
	Reason  string
}

// Type types a message into an idle child, never at a dialog or over a person's
// unsent line. Typing that has begun goes on if the caller goes away, and a repeat
// of its ID returns the first outcome and types nothing. An error comes with the
// outcome Held if this call is known to have typed nothing.
func Type(ctx context.Context, dir string, t Typing) (Typed, error) {
	c, err := client.Dial(ctx, folder.Dir(dir), protocol.Request{Op: protocol.OpType, ID: t.ID, Text: []byte(t.Text), Force: t.Force})
	if err != nil {
		return Typed{Held, err.Error()}, err
	}
	defer c.Close()
	c.Limit = client.WhileRunning // a slow reader can take any time
	typed, err := client.Answer[Typed](c)
	if _, refused := errors.AsType[protocol.Refusal](err); refused {
		return Typed{Held, err.Error()}, err
	}
	return typed, err
}
