package dashboard

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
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
	question, doing string
	then            tea.Cmd
}

func (m *model) in(herd string) session.Session {
	s := m.session
	s.Herd, s.HerdChosen = herd, s.HerdChosen || herd != s.Herd
	return s
}

// decline says why a key does nothing.
func (m *model) decline(why string) tea.Cmd {
	m.remark = remark{why, statusline.Strong}
	return nil
}

// work says what is going on until a request, which runs in the background, says how it went.
func (m *model) work(doing string, request tea.Cmd) tea.Cmd {
	m.remark = remark{doing + m.style.Ellipsis(), statusline.Faint}
	return request
}

func (m *model) confirm(question, doing string, then tea.Cmd) tea.Cmd {
	m.consent = &consent{question, doing, then}
	return nil
}

// askText opens the input line, with the text that was last refused.
func (m *model) askText(p *prompt, submit func(text string) tea.Cmd) tea.Cmd {
	m.prompt, p.submit = p, submit
	p.insert(m.unsent)
	m.unsent = ""
	return nil
}

// compose asks for a text and sends it. If that is refused, keys says which bring it back.
func (m *model) compose(p *prompt, keys string, send func(text string) (success string, err error)) tea.Cmd {
	return m.askText(p, func(text string) tea.Cmd {
		return m.work(p.label, func() tea.Msg {
			success, err := send(text)
			if err == nil || text == "" {
				return outcome(success, err)
			}
			return update(func(m *model) tea.Cmd {
				m.keep(text, remark{"not sent, and kept for " + keys + ": " + err.Error(), statusline.Bad})
				return nil
			})
		})
	})
}

// keep holds on to a refused text, behind any that is waiting already.
func (m *model) keep(text string, why remark) {
	if m.unsent != "" && text != "" {
		m.unsent += "\n"
	}
	m.unsent, m.remark = m.unsent+text, why
}

func (m *model) answer(row present.Row) tea.Cmd {
	return m.write("answer "+row.Name, row.Herd, wire.Reply, row.Question.ID, "answered "+row.Name)
}

func (m *model) sendNote(row present.Row) tea.Cmd {
	return m.write("note to "+row.Name, row.Herd, wire.Send, row.ID, "note to "+row.Name)
}

func (m *model) write(label, herd string, op wire.Op[tasks.Letter, wire.Message], to, success string) tea.Cmd {
	return m.compose(&prompt{label: label}, "a or s", func(text string) (string, error) {
		receipt, err := client.Call(m.ctx, m.in(herd).Client, op, tasks.Letter{To: to, Text: text})
		return m.joined(success, present.Receipt(receipt)), err
	})
}

func (m *model) cancel(row present.Row) tea.Cmd {
	return m.confirm("Cancel the task of "+row.Name+"?", "cancelling", func() tea.Msg {
		_, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Cancel, wire.Refs{Refs: []string{row.Task.ID}})
		return outcome("cancelled the task of "+row.Name, err)
	})
}

func (m *model) close(row present.Row) tea.Cmd {
	return m.confirm("Close "+row.Name+unless(row.Task == nil, ", and cancel its task")+"?", "closing "+row.Name, func() tea.Msg {
		_, err := client.Call(m.ctx, m.in(row.Herd).Client, wire.Close, wire.Selection{Refs: []string{row.ID}})
		return outcome("closed "+row.Name, err)
	})
}

func (m *model) clear(row present.Row) tea.Cmd {
	what := unless(row.Ended(), "the results of ") + row.Name
	unread := unless(row.LastTask == nil || row.LastTask.Collected, ", unread")
	return m.confirm("Clear "+what+unread+"?", "clearing", func() tea.Msg {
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
	})
}

func (m *model) clearAll() tea.Cmd {
	var herds []string
	for _, row := range m.list.all {
		if !slices.Contains(herds, row.Herd) {
			herds = append(herds, row.Herd)
		}
	}
	if m.list.filter != "" {
		return m.decline("D would also clear what the filter hides; Esc ends the filter")
	}
	return m.confirm("Clear all that has finished, read or not?", "clearing", func() tea.Msg {
		var err error
		for _, herd := range herds {
			err = errors.Join(err, m.forget(herd, wire.Selection{All: true}))
		}
		return outcome("cleared all that had finished", err)
	})
}

func (m *model) forget(herd string, which wire.Selection) error {
	cleared, err := client.Call(m.ctx, m.in(herd).Client, wire.Clear, wire.ClearRequest{Selection: which})
	if err == nil && len(cleared.Kept) > 0 {
		err = errors.New(strings.Join(cleared.Kept, "; "))
	}
	return err
}
