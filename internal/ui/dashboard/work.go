package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
)

// The actions here give a child work, or take its work further.

func (m *model) delegate(row present.Row) tea.Cmd {
	return m.compose(&prompt{label: "task for " + row.Name}, "t", func(text string) (string, error) {
		t, err := m.in(row.Herd).Delegate(m.ctx, row.ID, session.Work{Text: text})
		return m.joined("gave "+row.Name+" a task", t.Reason, t.Advice), err
	})
}

func (m *model) resume(row present.Row) tea.Cmd {
	return m.compose(&prompt{label: "resume " + row.Name, hint: "A new task, or none.", optional: true}, "u", func(text string) (string, error) {
		reran, err := m.in(row.Herd).Rerun(m.ctx, wire.Resume, wire.Selection{Refs: []string{row.ID}}, session.Work{Text: text}, nil, "")
		return m.joined("resumed "+row.Name, reran.Notes...), err
	})
}

func (m *model) restart(row present.Row) tea.Cmd {
	return m.confirm("Restart "+row.Name+"?", "restarting "+row.Name, func() tea.Msg {
		// One that runs may crash while the question is up, and its next run have another id.
		ref := row.Name
		if row.Ended() {
			ref = row.ID
		}
		reran, err := m.in(row.Herd).Rerun(m.ctx, wire.Restart, wire.Selection{Refs: []string{ref}}, session.Work{}, nil, "")
		return outcome(m.joined("restarted "+row.Name, reran.Notes...), err)
	})
}

func (m *model) retry(row present.Row) tea.Cmd {
	if row.Service != nil {
		return m.restart(row)
	}
	return m.confirm(fmt.Sprintf("Run the task of %s again%s?", row.Name, quoted(row.LastTask.Label)), "retrying "+row.Name, func() tea.Msg {
		reran, err := m.in(row.Herd).Rerun(m.ctx, wire.Retry, wire.Selection{Refs: []string{row.LastTask.ID}}, session.Work{Revive: true}, nil, "")
		return outcome(m.joined("retried the task of "+row.Name, reran.Notes...), err)
	})
}

func (m *model) accept(row present.Row) tea.Cmd {
	return m.confirm(fmt.Sprintf("Accept the task of %s as done%s?", row.Name, quoted(row.Task.Label)), "accepting", func() tea.Msg {
		// Accept names a child, which may have gone on to its next task while the question was up.
		s := m.in(row.Herd)
		now, err := s.Child(m.ctx, row.ID)
		if err == nil && (now.Task == nil || now.Task.ID != row.Task.ID) {
			err = fmt.Errorf("that task of %s has ended meanwhile", row.Name)
		}
		if err != nil {
			return outcome("", err)
		}
		t, err := client.Call(m.ctx, s.Client, wire.Accept, wire.AcceptRequest{Child: row.ID})
		return outcome(present.Verdict(t), err)
	})
}

func (m *model) land(row present.Row) tea.Cmd {
	what := row.Name + " on " + cmp.Or(row.Target, "its target")
	return m.confirm("Land "+what+", then close it and remove its worktree?", "landing "+what, func() tea.Msg {
		_, err := m.in(row.Herd).Land(m.ctx, []string{row.ID}, session.Landing{})
		return outcome("the landing of "+what+" is under way", err)
	})
}

func quoted(label string) string {
	return unless(label == "", ` ("`+plain.Clip(label, 60)+`")`)
}

// joined puts the notes that there are behind a remark.
func (m *model) joined(text string, notes ...string) string {
	for _, note := range notes {
		if strings.TrimSpace(note) != "" {
			text += m.style.Separator() + note
		}
	}
	return text
}
