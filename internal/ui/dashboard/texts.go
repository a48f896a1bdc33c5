package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/git/review"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

// The actions here each put a text about a child on a page.

// mostDiff is how many bytes of a diff a page takes.
const mostDiff = 1 << 20

func (m *model) readResult(row present.Row) tea.Cmd {
	s, p := m.in(row.Herd), m.openPage(row, "result of "+row.Name)
	return p.fill(func(ctx context.Context) (update, error) {
		unread, err := client.Call(ctx, s.Client, wire.Tasks, wire.TasksRequest{Uncollected: true})
		if err != nil {
			return nil, err
		}
		newest := row.LastTask.ID
		for _, t := range unread {
			if t.ChildID == row.ID {
				newest = t.ID
			}
		}
		t, err := client.Call(ctx, s.Client, wire.Result, wire.Ref{Ref: newest})
		text := t.Result
		if strings.TrimSpace(text) == "" {
			text = "It left no result."
		}
		if where := present.Worktree(t); where != "" {
			text = where + "\n\n" + text
		}
		return func(m *model) tea.Cmd {
			p.title = present.Verdict(t)
			// What a command prints last tells most.
			p.set(harmless(text), t.ExitCode != nil)
			return func() tea.Msg { return outcome("", s.Collect(m.ctx, t)) }
		}, err
	})
}

func (m *model) why(row present.Row) tea.Cmd {
	s, p := m.in(row.Herd), m.openPage(row, "why "+row.Name)
	return p.fill(func(ctx context.Context) (update, error) {
		chain, err := client.Call(ctx, s.Client, wire.Why, wire.Ref{Ref: row.ID})
		if chain.Remedy != "" {
			chain.Links = append(chain.Links, chain.Remedy)
		}
		return func(m *model) tea.Cmd {
			p.set(harmless(strings.Join(chain.Links, m.style.Glyph("\n→ ", "\n-> "))), false)
			return nil
		}, err
	})
}

func (m *model) readDiff(row present.Row) tea.Cmd {
	s, p := m.in(row.Herd), m.openPage(row, "diff of "+row.Name)
	return p.fill(func(ctx context.Context) (update, error) {
		attempts, err := s.Attempts(ctx, []string{row.ID}, nil)
		if err != nil {
			return nil, err
		}
		work, patch := attempts[0], limitedText{}
		if session.HasWork(work.Reviewed) {
			err = s.Host.Child(work.Child.ID).WriteDiff(ctx, work.Plan, work.Work, &patch, false, nil)
		}
		text := slices.Concat(m.diffSummary(work), m.paintPatch(patch.text))
		if patch.full {
			text, err = append(text, m.style.Paint(statusline.Strong, "The rest is left out; see all with: shepherd diff "+row.Name)), nil
		}
		return func(*model) tea.Cmd {
			if p.set(text, false); len(work.Files) > 0 {
				size := review.Sum(work.Files)
				p.title += fmt.Sprintf(": %s, +%d -%d", plain.Count(size.Files, "file"), size.Added, size.Removed)
			}
			return nil
		}, err
	})
}

func (m *model) diffSummary(work present.Attempt) []string {
	lines := m.painted(statusline.Strong, session.DiffNotes(work.Reviewed))
	for _, file := range work.Files {
		added, removed := fmt.Sprintf("%6s", fmt.Sprint("+", file.Added)), fmt.Sprintf(" %-6s", fmt.Sprint("-", file.Removed))
		lines = append(lines, m.style.Paint(statusline.Good, added)+m.style.Paint(statusline.Bad, removed)+plain.Line(file.Path))
	}
	return lines
}

func (m *model) paintPatch(patch []byte) (lines []string) {
	inHeader := false
	// What an escape sequence holds is part of the change, and must not vanish with it.
	for _, line := range harmless(strings.ReplaceAll(string(patch), "\x1b", "^[")) {
		tone := statusline.Neutral
		switch {
		case strings.HasPrefix(line, "diff "):
			lines, tone, inHeader = append(lines, ""), statusline.Strong, true
		case strings.HasPrefix(line, "@@"):
			tone, inHeader = statusline.Busy, false
		case inHeader:
			tone = statusline.Faint
		case strings.HasPrefix(line, "+"):
			tone = statusline.Good
		case strings.HasPrefix(line, "-"):
			tone = statusline.Bad
		}
		lines = append(lines, m.style.Paint(tone, line))
	}
	return lines
}

// limitedText fails its writer once it holds mostDiff bytes.
type limitedText struct {
	text []byte
	full bool
}

func (l *limitedText) Write(more []byte) (int, error) {
	taken := min(len(more), mostDiff-len(l.text))
	if l.text = append(l.text, more[:taken]...); taken < len(more) {
		l.full = true
		return taken, errors.New("too long")
	}
	return taken, nil
}
