package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/text/plain"
	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/pane"
	"shepherd/statusline"
	"shepherd/tasks"
)

// The actions here take the person to a child.

func (m *model) attach(row present.Row) tea.Cmd {
	return m.showChild(row, func() error {
		m.session.Saw(m.ctx, row.Child)
		return Attach(m.ctx, m.session, row.Child, row.Step)
	})
}

func (m *model) open(row present.Row) tea.Cmd {
	return m.showChild(row, func() error {
		if err := m.session.Permit(m.ctx, tasks.Type, row.ID); err != nil {
			return err
		}
		m.session.Saw(m.ctx, row.Child)
		return m.session.Host.Child(row.ID).Open(m.ctx, m.session.Settings.Terminal, os.Stdin, os.Stdout)
	})
}

func (m *model) goToWindow(row present.Row) tea.Cmd {
	place, s := session.Multiplexer(), m.in(row.Herd)
	if place == "" {
		return m.decline("a window needs tmux or zellij; o opens " + row.Name + " here")
	}
	return m.work("going to "+row.Name, func() tea.Msg {
		target, err := session.Target(place)
		if err == nil {
			s.Saw(m.ctx, row.Child)
			err = s.GoToPane(m.ctx, row.ID, target)
		}
		// A popup is no pane, and would go on covering the window.
		if err == nil && place == "tmux" && os.Getenv("TMUX_PANE") == "" {
			return tea.Quit()
		}
		return outcome("", err)
	})
}

func (m *model) openShell(row present.Row) tea.Cmd {
	if row.Host != "" {
		return m.decline(row.Name + " works on " + row.Host + "; for a shell there, use ssh")
	}
	presses := m.presses
	return m.work("finding the folder of "+row.Name, func() tea.Msg {
		folder, err := m.in(row.Herd).Folder(m.ctx, row.ID)
		return update(func(m *model) tea.Cmd {
			// If that was slow, the person has gone on to something else.
			if m.remark = outcome("", err); err != nil || m.presses != presses {
				return nil
			}
			return m.handOver(row, func() error { return m.runShell(row.Name, folder) })
		})
	})
}

func (m *model) runShell(name, folder string) error {
	shell := exec.CommandContext(m.ctx, cmp.Or(os.Getenv("SHELL"), "sh"))
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = folder, os.Stdin, os.Stdout, os.Stderr
	shell.Cancel = func() error { return shell.Process.Signal(syscall.SIGHUP) }
	fmt.Printf("[a shell in %s, where %s works; exit returns]\n", plain.Line(shortPath(folder)), name)
	err := shell.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil // the status is that of the last command
	}
	return err
}

func (m *model) showChild(row present.Row, show view) tea.Cmd {
	if m.screens.isOwn(row) {
		m.remark = outcome("", fmt.Errorf("%s cannot be shown on its own screen", row.Name))
		return nil
	}
	return m.handOver(row, show)
}

func (m *model) handOver(row present.Row, show view) tea.Cmd {
	m.away = true
	return tea.Exec(show, func(err error) tea.Msg {
		return update(func(m *model) tea.Cmd {
			if m.away, m.remark = false, outcome("", err); errors.Is(err, pane.ErrEnded) {
				m.remark = remark{row.Name + " has ended", statusline.Neutral}
			}
			return nil
		})
	})
}

// view has the process's terminal until it returns.
type view func() error

func (v view) Run() error        { return v() }
func (view) SetStdin(io.Reader)  {}
func (view) SetStdout(io.Writer) {}
func (view) SetStderr(io.Writer) {}
