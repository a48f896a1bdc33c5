package relay

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"shepherd/internal/host"
	"shepherd/internal/host/link"
	"shepherd/internal/launch/harness"
	"shepherd/internal/text/plain"
	"shepherd/pane"
)

// lastLinePause is the least time between two words on a child's last line.
const lastLinePause = time.Second

func (r *relay) terminalRoutes() []link.Route {
	return []link.Route{
		link.OnStream(link.Holder, func(s *link.Stream, id string, q link.AtStep[link.None]) error {
			dir := r.home.Child(id)
			if q.Step != "" {
				dir = r.home.Step(id, string(q.Step))
			}
			pane.Relay(dir, s)
			return nil
		}),
		link.OnStream(link.LastLines, r.sendLastLines),
		onChild(r, link.Read, func(_ context.Context, c host.Child, q link.AtStep[int]) (string, error) {
			text, err := c.Step(q.Step).Read(q.Question)
			return text[max(len(text)-link.MaxFrame/2, 0):], err
		}),
		onChild(r, link.AwaitOutput, func(ctx context.Context, c host.Child, q link.AtStep[string]) (string, error) {
			pattern, err := regexp.Compile(q.Question)
			if err != nil {
				return "", err
			}
			return c.Step(q.Step).AwaitOutput(ctx, pattern)
		}),
		onChild(r, link.Type, func(ctx context.Context, c host.Child, typing pane.Typing) (link.Typed, error) {
			typed, err := c.Type(ctx, typing)
			if err != nil && typed.Outcome == pane.Held {
				return link.Typed{Typed: typed, Failure: err.Error()}, nil
			}
			return link.Typed{Typed: typed}, err
		}),
	}
}

func (r *relay) sendLastLines(s *link.Stream, id string, q link.AtStep[link.None]) error {
	terminal, sent := r.host.Child(id).Step(q.Step), ""
	changes, err := terminal.Changes(s.UntilHangUp())
	for live := err == nil; err == nil; _, live = <-changes {
		if line, _ := terminal.LastLine(); line != sent {
			sent, err = line, link.Send(s, line)
		}
		if !live {
			return pane.ErrEnded
		}
		time.Sleep(lastLinePause)
	}
	return err
}

// sendConversation begins with few entries, as a view often wants only one.
func (r *relay) sendConversation(s *link.Stream, id string, q link.Transcript) error {
	const batchBytes, entryBytes = 1 << 20, 2 << 20
	next, stop := iter.Pull2(r.host.Child(id).ReadConversation(s.Context(), q.Harness, q.Activity, q.Reading))
	defer stop()
	for most := 2; ; most = min(8*most, batchBytes) {
		var batch []link.Entry
		var failure error
		for size, more := 0, true; more && len(batch) < most && size < batchBytes; {
			var entry harness.Entry
			if entry, failure, more = next(); failure != nil {
				break
			} else if more {
				entry.Text = plain.Clip(entry.Text, entryBytes)
				batch, size = append(batch, link.Entry{Entry: entry, Place: entry.Place}), size+len(entry.Text)+100
			}
		}
		if len(batch) == 0 && failure != nil {
			return failure
		} else if err := link.Send(s, batch); err != nil || failure != nil || len(batch) == 0 {
			return errors.Join(err, failure)
		}
		if _, err := link.Receive[link.None](s); err != nil {
			return err
		}
	}
}

// inputPath is where a child's input is kept, under its id as the key.
func (r *relay) inputPath(id string) string { return filepath.Join(r.home.Pipes(), id) }

func (r *relay) keepInput(s *link.Stream, id string, _ link.None) error {
	_, lacks := os.Stat(r.inputPath(id))
	if err := link.Send(s, lacks != nil); err != nil || lacks == nil {
		return err
	}
	var key string
	done := func(bool) {}
	err := s.ReceiveBytes(func(input io.Reader) error {
		kept, finish, err := r.host.KeepInput(s.Context(), input)
		if err == nil {
			key, done = kept, finish
		}
		return err
	})
	defer done(false)
	if err == nil {
		err = os.Rename(r.inputPath(key), r.inputPath(id))
	}
	if err == nil {
		err = r.host.Child(id).HoldInput(id)
	}
	if err != nil {
		return err
	}
	return link.Send(s, false)
}

func (r *relay) addWaiter(s *link.Stream, _ string, _ link.None) error {
	key, leave, err := r.host.AddWaiter()
	if err != nil {
		return err
	}
	defer leave()
	_ = link.Send(s, key)
	<-s.UntilHangUp().Done()
	return nil
}
