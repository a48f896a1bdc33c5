package dashboard

import (
	"errors"
	"flag"
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/config/settings"
	"shepherd/internal/launch"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
	"shepherd/tasks"
)

const startHint = "NAME [--harness H] [--agent A] [--model M] [--cwd DIR] [--no-worktree]"

// start asks for a name and a first task, and does what shepherd new does.
func (m *model) start() tea.Cmd {
	s := m.session
	// The tmux plugin runs the dashboard in no project, and a herd may span several.
	if row, _ := m.list.selected(); row.Repository != "" && row.Repository != settings.Checkout(s.Dir, os.Getenv) {
		s = m.in(row.Herd)
		s.Dir = row.Repository
	}
	m.askName(s, m.unstarted)
	m.unstarted = ""
	return nil
}

func (m *model) askName(s session.Session, typed string) {
	m.prompt = &prompt{label: "new agent", hint: startHint + "\nIt starts from " + shortPath(s.Dir) + ".", submit: func(line string) tea.Cmd {
		request, err := parseStart(line)
		if err != nil {
			m.askName(s, line)
			m.remark = outcome("", err)
			return nil
		}
		return m.askFirstTask(s, line, request)
	}}
	m.prompt.insert(typed)
}

func parseStart(line string) (request launch.Request, err error) {
	words, flags := strings.Fields(line), flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&request.Flags.Harness, "harness", "", "")
	flags.StringVar(&request.Agent, "agent", "", "")
	flags.StringVar(&request.Flags.Model, "model", "", "")
	flags.StringVar(&request.Dir, "cwd", "", "")
	flags.BoolVar(&request.Flags.NoWorktree, "no-worktree", false, "")
	request.Name = words[0]
	if err = tasks.CheckName(request.Name); err == nil {
		err = flags.Parse(words[1:])
	}
	if err == nil && flags.NArg() > 0 {
		err = errors.New("a name is one word; the task comes next")
	}
	// No shell has seen the line.
	if rest, atHome := strings.CutPrefix(request.Dir, "~/"); atHome {
		request.Dir = os.Getenv("HOME") + "/" + rest
	}
	return request, err
}

func (m *model) askFirstTask(s session.Session, line string, request launch.Request) tea.Cmd {
	return m.askText(&prompt{label: "task for " + request.Name, hint: "Its first task, or none.", optional: true}, func(text string) tea.Cmd {
		presses := m.presses
		return m.afterLearning(m.work("starting "+request.Name, func() tea.Msg {
			launched, notes, err := m.launch(s, request, text)
			return update(func(m *model) tea.Cmd {
				if err != nil {
					m.unstarted = line
					m.keep(text, remark{"not started, and kept for N: " + err.Error(), statusline.Bad})
					return nil
				}
				if m.remark = outcome(m.joined("started "+request.Name, notes...), nil); m.presses == presses {
					m.setFilter("")
					m.list.choose(launched.Child.ID)
				}
				return nil
			})
		}))
	})
}

// afterLearning first gives up the terminal for a moment, if that has yet to be asked for its colours.
func (m *model) afterLearning(start tea.Cmd) tea.Cmd {
	if m.knowsTerminal {
		return start
	}
	m.knowsTerminal = true
	return tea.Exec(view(func() error { m.session.LearnTerminal(); return nil }), func(error) tea.Msg {
		return update(func(*model) tea.Cmd { return start })
	})
}

func (m *model) launch(s session.Session, request launch.Request, text string) (launched wire.Launched, notes []string, err error) {
	if s, err = s.In(request.Dir); err != nil {
		return launched, nil, err
	}
	var work *session.Work
	if request.Dir = ""; text != "" {
		work = &session.Work{Text: text, Lasting: true}
	}
	planned, err := s.Plan(m.ctx, s.AsNew(request), work)
	if err == nil {
		launched, err = s.Launch(m.ctx, planned)
	}
	return launched, append(planned.Plan.Notes(), launched.Warning), err
}

func shortPath(path string) string {
	if home := os.Getenv("HOME"); len(home) > 1 && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}
