package dashboard

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"shepherd/internal/host"
	"shepherd/internal/launch"
	"shepherd/internal/ui/present"
	"shepherd/tasks"
)

// The least time between two looks at a screen that keeps changing.
const (
	picturePace  = 100 * time.Millisecond
	lastLinePace = 500 * time.Millisecond
)

type lastLine struct{ child, text string }

// picture is a screen without its blank rows, or the dialog that is on it.
type picture struct {
	interest
	rows   []string
	dialog dialog
}

// interest is a child's whole screen, or its last line.
type interest struct {
	child string
	step  launch.StepKind
	whole bool
	// dialogID is that of the dialog which the child was at before the screen was first looked at. Ids
	// only rise, so if the holder still has it when a key comes, each look since has been at that dialog.
	dialogID string
}

func wholeScreen(row present.Row) interest {
	if row.Dialog != nil {
		return interest{child: row.ID, whole: true, dialogID: row.Dialog.ID}
	}
	if betweenRuns(row) {
		return interest{child: row.Replaces, whole: true}
	}
	return interest{child: row.ID, step: row.Step, whole: true}
}

// betweenRuns reports whether the child is to start again, so that its last run's screen tells why.
func betweenRuns(row present.Row) bool {
	return row.Replaces != "" && row.State == tasks.Starting && row.Step == ""
}

// screens follows the screens that are in sight, and no others.
type screens struct {
	ctx       context.Context
	host      host.Host
	send      func(tea.Msg)
	following map[interest]context.CancelFunc
	picture   picture
}

func newScreens(ctx context.Context, on host.Host, send func(tea.Msg)) *screens {
	return &screens{ctx: ctx, host: on, send: send, following: map[interest]context.CancelFunc{}}
}

func (s *screens) follow(visible []present.Row, selected present.Row, previewed bool) {
	wanted := map[interest]bool{}
	for _, row := range visible {
		if row.ShowsScreen() && !s.isOwn(row) {
			wanted[interest{child: row.ID, step: row.Step}] = true
		}
	}
	if previewed && (selected.Started() || selected.Step != "" || betweenRuns(selected)) && response(selected) == "" && !s.isOwn(selected) {
		wanted[wholeScreen(selected)] = true
	}
	if !wanted[s.picture.interest] {
		s.picture = picture{}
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
	return s.host.Child(row.ID).IsCaller()
}

func (s *screens) watch(ctx context.Context, in interest) {
	terminal := s.host.Child(in.child).Step(in.step)
	changes, err := terminal.Changes(ctx)
	// The look after the channel closes sees how the child left its screen.
	for live := err == nil; ctx.Err() == nil; _, live = <-changes {
		pace := s.look(terminal, in)
		if !live {
			return
		}
		time.Sleep(pace)
	}
}

func (s *screens) look(terminal host.Terminal, in interest) (pace time.Duration) {
	if !in.whole {
		if text, err := terminal.LastLine(); err == nil {
			s.send(lastLine{in.child, text})
		}
		return lastLinePace
	}
	if in.dialogID != "" {
		if found, err := readDialog(terminal); err == nil {
			s.send(picture{interest: in, dialog: found})
		}
	} else if rows, err := terminal.Picture(); err == nil {
		rows = unwrapped(terminal, rows)
		for i, row := range rows {
			rows[i] = ansi.Truncate(row, ansi.StringWidth(strings.TrimRight(ansi.Strip(row), "│┃─ ")), "")
		}
		s.send(picture{interest: in, rows: rows})
	}
	return picturePace
}

// readScreen gives the screen's lines, each whole. If they fill it, they may have begun above it, and it gives the last so many.
func readScreen(terminal host.Terminal, most int) (string, error) {
	rows, err := terminal.Picture()
	if err != nil {
		return "", err
	}
	text, err := terminal.Read(most)
	const spare = 3 // for the cursor, and an agent's margin
	if slices.ContainsFunc(rows[max(len(rows)-spare, 0):], func(row string) bool { return row != "" }) {
		return text, err
	}
	return strings.Join(linesOf(rows, text), "\n"), err
}

// linesOf takes from the end of a text the lines that a screen's rows show.
func linesOf(rows []string, text string) []string {
	size := func(text string) int { return len(strings.Join(strings.Fields(text), "")) }
	lines, left := splitLines(text), size(ansi.Strip(strings.Join(rows, "")))
	first := len(lines)
	for ; first > 0 && left > 0; first-- {
		left -= size(lines[first-1])
	}
	return lines[first:]
}

// unwrapped leaves out blank rows. It gives up the styles of a screen that has wrapped lines, so that they are not wrapped twice.
func unwrapped(terminal host.Terminal, rows []string) []string {
	text, err := terminal.Read(len(rows))
	lines := slices.DeleteFunc(linesOf(rows, text), isBlank)
	if rows = slices.DeleteFunc(rows, isBlank); err == nil && len(lines) < len(rows) {
		return lines
	}
	return rows
}

func (s *screens) take(p picture) {
	if s.following[p.interest] != nil {
		s.picture = p
	}
}

// pictureOf is zero until the child's screen, as its row now stands, has been looked at.
func (s *screens) pictureOf(row present.Row) picture {
	if s.picture.interest != wholeScreen(row) {
		return picture{}
	}
	return s.picture
}
