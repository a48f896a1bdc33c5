package holder

import (
	"fmt"
	"time"

	"shepherd/pane/internal/direct"
	"shepherd/pane/internal/frame"
	"shepherd/pane/internal/picture"
	"shepherd/pane/internal/protocol"
)

// client is the holder's side of one connection.
type client struct {
	conn *direct.Stream
	more wakeup
	gone chan struct{}
}

func (c *client) refuse(err error) {
	_ = protocol.SendJSON(c.conn, protocol.KindError, protocol.RefusalOf(err))
}

// await waits for w, and reports false if the client goes away first.
func (c *client) await(w wakeup) bool {
	select {
	case <-w:
		return true
	case <-c.gone:
		return false
	}
}

func (h *holder) serve() {
	for {
		conn, _, err := h.listener.Accept()
		if err != nil { // out of descriptors or memory, for now
			time.Sleep(100 * time.Millisecond)
			continue
		}
		h.locked(func() { h.clients++ })
		go func() {
			c := &client{direct.NewStream(conn), newWakeup(), make(chan struct{})}
			if err := h.serveClient(c); err != nil {
				c.refuse(err)
			}
			_ = conn.Close()
			h.locked(func() {
				h.clients--
				h.scheduleSweep()
			})
			h.clientLeft.wake()
		}()
	}
}

func (h *holder) serveClient(c *client) error {
	frames := frame.NewReader(c.conn)
	kind, payload, err := frames.Next()
	if err != nil {
		return err
	}
	r, err := protocol.ParseRequest(kind, payload)
	if err != nil {
		return err
	}
	switch r.Op {
	case protocol.OpSupervise:
		go c.listen(frames, nil)
		return h.serveStatus(c, r.Confirm)
	case protocol.OpWatch:
		go c.listen(frames, nil)
		return h.serveChanges(c)
	case protocol.OpView:
		v := h.addView(r.Size, r.Viewer)
		defer h.removeView(v)
		go c.listen(frames, func(kind frame.Kind, payload []byte) error { return h.fromView(v, kind, payload) })
		return h.serveView(c, v)
	case protocol.OpOutput:
		return h.waiter.serve(c)
	case protocol.OpFeed:
		return h.serveFeed(frames)
	case protocol.OpSnapshot:
		var shot picture.Snapshot
		h.betweenFrames(func() { shot = h.snapshot() })
		_, err := c.conn.Write(shot.Encode())
		return err
	case protocol.OpLastLine:
		var line string
		h.locked(func() { line = string(h.lastLine()) })
		return answer(c, line, nil)
	case protocol.OpSight:
		return answer(c, h.sight(), nil)
	case protocol.OpEnd:
		h.endAsked.wake()
		return answer(c, struct{}{}, nil)
	case protocol.OpTell:
		report, err := h.tell(r.State, string(r.Text))
		return answer(c, report, err)
	case protocol.OpPress:
		return answer(c, struct{}{}, h.press(r))
	case protocol.OpType:
		typed, err := h.typeOnce(r)
		return answer(c, typed, err)
	default:
		return fmt.Errorf("this child's holder is older than this shepherd and cannot %q; start the child again to use that", protocol.FirstBytes(string(r.Op), 40))
	}
}

func answer[T any](c *client, value T, err error) error {
	if err != nil {
		return err
	}
	return protocol.SendJSON(c.conn, protocol.KindAnswer, value)
}

// listen reads what follows a request. Without write, the connection is read-only.
func (c *client) listen(frames *frame.Reader, write func(frame.Kind, []byte) error) {
	defer close(c.gone)
	for {
		kind, payload, err := frames.Next()
		switch {
		case err != nil:
		case kind == protocol.KindMore:
			c.more.wake()
		case kind != protocol.KindInput && kind != protocol.KindResize:
			err = fmt.Errorf("the holder knows no frame of kind %q", byte(kind))
		case write == nil:
			err = protocol.ErrReadOnly
		default:
			err = write(kind, payload)
		}
		if err != nil {
			c.refuse(err)
			return
		}
	}
}

func (h *holder) serveStatus(c *client, confirm bool) error {
	changed := newWakeup()
	defer h.subscribe(&h.statusWatchers, changed)()
	h.countSupervisor(+1)
	defer h.countSupervisor(-1)
	for {
		var status protocol.Status
		h.locked(func() {
			changed.clear()
			status = h.status()
		})
		if err := protocol.SendJSON(c.conn, protocol.KindAnswer, status); err != nil {
			return err
		}
		if status.Exit != nil {
			if !confirm || c.await(c.more) || len(c.more) > 0 {
				h.locked(func() { h.exitTaken = true })
			}
			return nil
		}
		if !c.await(c.more) || !c.await(changed) {
			return nil
		}
	}
}

func (h *holder) countSupervisor(change int) {
	h.locked(func() { h.supervisors += change })
	h.linked.wake()
}

func (h *holder) serveChanges(c *client) error {
	changed := newWakeup()
	defer h.subscribe(&h.screenWatchers, changed)()
	for {
		var ended bool
		h.locked(func() { ended = h.exit != nil })
		if _, err := c.conn.Write(frame.Append(nil, protocol.KindAnswer, nil)); err != nil {
			return err
		}
		if ended {
			return protocol.ErrEnded
		}
		if !c.await(changed) || !c.await(c.more) {
			return nil
		}
		changed.clear()
	}
}

func (h *holder) tell(state protocol.State, text string) (protocol.Report, error) {
	if err := protocol.CheckState(state); err != nil {
		return protocol.Report{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.exit != nil {
		return protocol.Report{}, protocol.ErrEnded
	}
	h.recordOwnClaim(claim{state: state, source: protocol.FromReport, text: protocol.ReportText(text)})
	h.watchForPrompt()
	return h.state.report, nil
}
