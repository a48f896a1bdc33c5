package dashboard

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/pane"
	"shepherd/statusline"
	"shepherd/tasks"
)

// An action binds to ids when its key is pressed, as the list goes on changing while the person types.

// remark says how an action went.
type remark struct {
	text string
	tone statusline.Tone
}

func outcome(success string, err error) remark {
	if err != nil {
		return remark{err.Error(), statusline.Bad}
	}
	return remark{success, statusline.Good}
}

// consent is a question that only y answers with yes.
type consent struct {
	question string
	then     tea.Cmd
}

func (m *model) in(herd string) session.Session {
	s := m.session
	s.Herd, s.HerdChosen = herd, s.HerdChosen || herd != s.Herd
	return s
}

func (m *model) answer(row present.Row) tea.Cmd {
	return m.compose("answer "+row.Name, row.Herd, wire.Reply, row.Question.ID, "answered "+row.Name)
}

func (m *model) sendNote(row present.Row) tea.Cmd {
	return m.compose("note to "+row.Name, row.Herd, wire.Send, row.ID, "note to "+row.Name)
}

func (m *model) compose(label, herd string, op wire.Op[tasks.Letter, wire.Message], to, success string) tea.Cmd {
	m.prompt = &prompt{label: label, submit: func(text string) tea.Msg {
		receipt, err := client.Call(m.ctx, m.in(herd).Client, op, tasks.Letter{To: to, Text: text})
		if err != nil {
			return refusedText{text, err}
		}
		return outcome(success+m.style.Separator()+present.Receipt(receipt), nil)
	}}
	m.prompt.insert(m.unsent)
	m.unsent = ""
	return nil
}

// refusedText is an answer or a note that was not taken.
type refusedText struct {
	text  string
	cause error
}

func (m *model) readResult(row present.Row) tea.Cmd {
	s := m.in(row.Herd)
	return func() tea.Msg {
		unread, err := client.Call(m.ctx, s.Client, wire.Tasks, wire.TasksRequest{Uncollected: true})
		if err != nil {
			return outcome("", err)
		}
		newest := row.LastTask.ID
		for _, t := range unread {
			if t.ChildID == row.ID {
				newest = t.ID
			}
		}
		t, err := client.Call(m.ctx, s.Client, wire.Result, wire.Ref{Ref: newest})
		if err != nil {
			return outcome("", err)
		}
		text := t.Result
		if strings.TrimSpace(text) == "" {
			text = "It left no result."
		}
		if where := present.Worktree(t); where != "" {
			text = where + "\n\n" + text
		}
		result := &page{title: present.Verdict(t), text: text, shown: func() tea.Msg { return outcome("", s.Collect(m.ctx, t)) }}
		// What a command prints last tells most.
		if t.ExitCode != nil {
			result.top = len(text)
		}
		return result
	}
}

func (m *model) why(row present.Row) tea.Cmd {
	return func() tea.Msg {
		chain, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Why, wire.Ref{Ref: row.ID})
		if err != nil {
			return outcome("", err)
		}
		if chain.Remedy != "" {
			chain.Links = append(chain.Links, chain.Remedy)
		}
		return &page{title: "why " + row.Name, text: strings.Join(chain.Links, m.style.Glyph("\n→ ", "\n-> "))}
	}
}

func (m *model) cancel(row present.Row) tea.Cmd {
	m.consent = &consent{"Cancel the task of " + row.Name + "?", func() tea.Msg {
		_, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Cancel, wire.Refs{Refs: []string{row.Task.ID}})
		return outcome("cancelled the task of "+row.Name, err)
	}}
	return nil
}

func (m *model) close(row present.Row) tea.Cmd {
	m.consent = &consent{"Close " + row.Name + unless(row.Task == nil, ", and cancel its task") + "?", func() tea.Msg {
		_, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Close, wire.Selection{Refs: []string{row.ID}})
		return outcome("closed "+row.Name, err)
	}}
	return nil
}

func (m *model) clear(row present.Row) tea.Cmd {
	what := unless(row.Ended(), "the results of ") + row.Name
	unread := unless(row.LastTask == nil || row.LastTask.Collected, ", unread")
	m.consent = &consent{"Clear " + what + unread + "?", func() tea.Msg {
		all, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Tasks, wire.TasksRequest{Child: row.ID})
		if err != nil {
			return outcome("", err)
		}
		// The row goes only with the last of its tasks. An unread one that the question did not mention stays.
		which := wire.Selection{Refs: []string{row.ID}}
		if last := row.LastTask; last != nil {
			which.Refs = []string{last.ID}
			for _, t := range all {
				if t.ChildID == row.ID && t.ID != last.ID && t.Collected {
					which.Refs = append(which.Refs, t.ID)
				}
			}
		}
		return outcome("cleared "+what, m.forget(row.Herd, which))
	}}
	return nil
}

func (m *model) clearAll() {
	var herds []string
	for _, row := range m.list.all {
		if !slices.Contains(herds, row.Herd) {
			herds = append(herds, row.Herd)
		}
	}
	if m.list.filter != "" {
		m.remark = remark{"D would also clear what the filter hides; Esc ends the filter", statusline.Patient}
		return
	}
	m.consent = &consent{"Clear all that has finished, read or not?", func() tea.Msg {
		var err error
		for _, herd := range herds {
			err = errors.Join(err, m.forget(herd, wire.Selection{All: true}))
		}
		return outcome("cleared all that had finished", err)
	}}
}

func (m *model) forget(herd string, which wire.Selection) error {
	cleared, err := client.Call(m.ctx, m.in(herd).Client, wire.Clear, wire.ClearRequest{Selection: which})
	if err == nil && len(cleared.Kept) > 0 {
		err = errors.New(strings.Join(cleared.Kept, "; "))
	}
	return err
}

func (m *model) attach(row present.Row) tea.Cmd {
	return m.handOver(row, func() error {
		m.session.Saw(m.ctx, row.Child)
		return Attach(m.ctx, m.session, row.Child, row.Step)
	})
}

func (m *model) open(row present.Row) tea.Cmd {
	return m.handOver(row, func() error {
		if err := m.session.Permit(m.ctx, tasks.Type, row.ID); err != nil {
			return err
		}
		m.session.Saw(m.ctx, row.Child)
		return m.session.Host.Child(row.ID).Open(m.ctx, os.Stdin, os.Stdout)
	})
}

func (m *model) handOver(row present.Row, show view) tea.Cmd {
	if m.screens.isOwn(row) {
		m.remark = outcome("", fmt.Errorf("%s cannot be shown on its own screen", row.Name))
		return nil
	}
	m.away = true
	return tea.Exec(show, func(err error) tea.Msg {
		if errors.Is(err, pane.ErrEnded) {
			return back{row.Name + " has ended", statusline.Neutral}
		}
		return back(outcome("", err))
	})
}

// back says that a view has returned the terminal.
type back remark

// view has the process's terminal until it returns.
type view func() error

func (v view) Run() error        { return v() }
func (view) SetStdin(io.Reader)  {}
func (view) SetStdout(io.Writer) {}
func (view) SetStderr(io.Writer) {}
