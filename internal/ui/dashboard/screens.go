package dashboard

import (
	"context"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/config/home"
	"shepherd/internal/ui/present"
	"shepherd/pane"
)

// The least time between two looks at a screen that keeps changing.
const (
	picturePace  = 100 * time.Millisecond
	lastLinePace = 500 * time.Millisecond
)

type lastLine struct{ child, text string }

type picture struct {
	child string
	rows  []string
}

// interest is a child's whole screen, or its last line.
type interest struct {
	child string
	whole bool
}

// screens follows the screens that are in sight, and no others.
type screens struct {
	ctx       context.Context
	home      home.Home
	send      func(tea.Msg)
	following map[interest]context.CancelFunc
	picture   picture
}

func newScreens(ctx context.Context, h home.Home, send func(tea.Msg)) *screens {
	return &screens{ctx: ctx, home: h, send: send, following: map[interest]context.CancelFunc{}}
}

func (s *screens) follow(visible []present.Row, selected present.Row, previewed bool) {
	wanted := map[interest]bool{}
	for _, row := range visible {
		if row.ShowsScreen() && !s.isOwn(row) {
			wanted[interest{child: row.ID}] = true
		}
	}
	if previewed && selected.PID != 0 && !s.isOwn(selected) {
		wanted[interest{child: selected.ID, whole: true}] = true
	}
	for old, stop := range s.following {
		if !wanted[old] {
			stop()
			delete(s.following, old)
		}
	}
	for fresh := range wanted {
		if s.following[fresh] == nil {
			var ctx context.Context
			ctx, s.following[fresh] = context.WithCancel(s.ctx)
			go s.watch(ctx, fresh)
		}
	}
}

// isOwn reports whether the dashboard runs in this child, where a picture would hold itself without end.
func (s *screens) isOwn(row present.Row) bool {
	return os.Getenv(home.OutboxVar) == s.home.Outbox(row.ID)
}

func (s *screens) watch(ctx context.Context, in interest) {
	dir := s.home.Child(in.child)
	changes, err := pane.Changes(ctx, dir)
	// The look after the channel closes sees how the child left its screen.
	for live := err == nil; ctx.Err() == nil; _, live = <-changes {
		pace := s.look(dir, in)
		if !live {
			return
		}
		time.Sleep(pace)
	}
}

func (s *screens) look(dir string, in interest) (pace time.Duration) {
	if !in.whole {
		if text, err := pane.LastLine(dir); err == nil {
			s.send(lastLine{in.child, text})
		}
		return lastLinePace
	}
	if rows, err := pane.Picture(dir); err == nil {
		for len(rows) > 0 && strings.TrimSpace(ansi.Strip(rows[len(rows)-1])) == "" {
			rows = rows[:len(rows)-1]
		}
		s.send(picture{in.child, rows})
	}
	return picturePace
}

func (s *screens) take(p picture) {
	if s.following[interest{child: p.child, whole: true}] != nil {
		s.picture = p
	}
}
