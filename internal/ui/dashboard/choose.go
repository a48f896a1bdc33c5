package dashboard

import (
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/ui/present"
	"shepherd/statusline"
)

// readingTime is how long a dialog that takes another's place must have been
// shown to take a digit. A key that comes sooner was meant for the other.
const readingTime = 700 * time.Millisecond

// question tells a dialog from any other. The holder knows it by its id, which
// stays the same where an agent's report does, so its words count too.
type question struct {
	child, id, offer string
	choices          int
}

// sighting is an unbroken time for which a dialog has been shown whole.
type sighting struct {
	question
	// ready means that it takes a digit now.
	ready bool
}

// notice follows what is drawn. The question is zero if none is shown whole.
func (m *model) notice(shown question) tea.Cmd {
	if m.sighting != nil && m.sighting.question == shown {
		return nil
	}
	if m.endSighting(); shown.choices == 0 {
		return nil
	}
	fresh := &sighting{question: shown, ready: time.Since(m.sightingEnded) > readingTime}
	if m.sighting = fresh; fresh.ready {
		return nil
	}
	return tea.Tick(readingTime, func(time.Time) tea.Msg {
		return update(func(m *model) tea.Cmd {
			// That the last answer went through matters less than the hint for the next.
			if fresh.ready = true; m.sighting == fresh && m.remark.tone == statusline.Good {
				m.remark = remark{}
			}
			return nil
		})
	})
}

func (m *model) endSighting() {
	if m.sighting != nil {
		m.sighting, m.sightingEnded = nil, time.Now()
	}
}

// choose answers the selected child's dialog with a digit, if that is the dialog which the person has been shown.
func (m *model) choose(row present.Row, digit string) tea.Cmd {
	seen, choices := m.sighting, m.preview.question.choices
	switch {
	case row.Dialog == nil:
		return m.decline(row.Name + " shows no dialog")
	case m.preview.question.id != "" && int(digit[0]-'0') > choices:
		return m.decline(fmt.Sprintf("%s's dialog has no choice %s; o opens it", row.Name, digit))
	case seen == nil && choices > 0:
		if m.page == nil {
			m.enlarge(row)
		}
		return m.decline("nothing was pressed; read all of the dialog first")
	case seen == nil || !seen.ready:
		return m.decline("nothing was pressed, as this dialog is new; read it and press again")
	}
	// A second digit could reach the dialog that follows.
	seen.ready = false
	m.closePage()
	s, asked := m.in(row.Herd), seen.question
	return m.work("answering "+row.Name, func() tea.Msg {
		now, err := readDialog(s.Host.Child(row.ID))
		if err == nil && now.offer() != asked.offer {
			err = errors.New("that dialog is no longer showing")
		}
		if err == nil {
			err = s.Choose(m.ctx, row.Child, digit)
		}
		return update(func(m *model) tea.Cmd {
			if m.remark = (remark{"pressed " + digit + " in " + row.Name, statusline.Good}); err != nil {
				m.remark = remark{row.Name + " was not answered: " + err.Error(), statusline.Bad}
			}
			if m.sighting == seen {
				m.endSighting()
			}
			return nil
		})
	})
}
