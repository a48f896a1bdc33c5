// Package dashboard is shepherd top, and the read-only view that it opens.
//
// Goroutines turn the daemon's snapshots and the children's screens into
// messages for one model. The clock only moves the elapsed times on.
package dashboard

import (
	"context"
	"os/signal"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/client"
	"shepherd/internal/ui/session"
	"shepherd/internal/wire"
	"shepherd/statusline"
)

// Run shows the dashboard on the process's terminal until the person leaves.
func Run(ctx context.Context, s session.Session, scope wire.Scope, style statusline.Style) error {
	// What is learnt is stored, and an unused home must stay so.
	knowsTerminal := !s.Home.Unused()
	if knowsTerminal {
		s.LearnTerminal()
	}
	first, err := client.Call(ctx, s.Client, wire.List, wire.ListRequest{Scope: scope, Recent: true})
	if err != nil {
		return err
	}
	// Bubble Tea's own handler would drop a signal that comes while a child has the terminal.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	m := &model{ctx: ctx, session: s, style: style, knowsTerminal: knowsTerminal, list: list{allHerds: scope.AllHerds}}
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler())
	m.screens = newScreens(ctx, s.Host, program.Send)
	m.take(first)
	go followHerd(ctx, s.Client, scope, program.Send)
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return err
	}
	return m.failure
}

type model struct {
	ctx           context.Context
	session       session.Session
	style         statusline.Style
	width, height int
	// knowsTerminal means that a child which starts now is told the real colours.
	knowsTerminal bool

	list   list
	counts statusline.Counts
	// paused names the herds whose queue is.
	paused  []string
	screens *screens
	// lines are the list's rows as drawn, or nil if they must be drawn again.
	lines []string
	// preview and room are as last drawn, and so is sighting, which is nil unless a dialog was.
	preview  preview
	room     layout
	sighting *sighting
	// sightingEnded is when the last one did, unless the person has moved away from it.
	sightingEnded time.Time
	stopped       bool
	ticking       bool
	failure       error

	// away drops the keys that were meant for a child, but came before its view had the terminal.
	away bool
	// The first of these that is set takes the keys.
	consent *consent
	prompt  *prompt
	page    *page
	// remark stands in for the key hints until the next key.
	remark remark
	// unsent is a refused text, with which the next one starts, and unstarted the name and flags of a refused agent.
	unsent, unstarted string
	// presses counts the keys, so that a slow action can tell whether the person has moved on.
	presses int
}

// update is how work in the background changes the model.
type update func(*model) tea.Cmd

type tick struct{}

func (*model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.handle(msg)
	if m.width == 0 {
		return m, cmd
	}
	cmd = tea.Batch(cmd, m.refresh())
	if !m.ticking && m.list.anyLive() {
		m.ticking = true
		cmd = tea.Batch(cmd, tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }))
	}
	return m, cmd
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height, m.lines = msg.Width, msg.Height, nil
	case tea.KeyPressMsg:
		if !m.away {
			return m.press(msg)
		}
	case tea.ResumeMsg:
		m.endSighting()
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.insert(msg.Content)
		}
	case tick:
		m.ticking, m.lines = false, nil
	case wire.Snapshot:
		m.take(msg)
	case daemonStopped:
		m.stopped = true
	case herdLost:
		m.failure = msg.err
		return tea.Quit
	case lastLine:
		m.list.setLastLine(msg.child, msg.text)
		m.lines = nil
	case picture:
		m.screens.take(msg)
	case remark:
		m.remark = msg
	case update:
		return msg(m)
	}
	return nil
}

func (m *model) take(snapshot wire.Snapshot) {
	m.list.older = snapshot.Older
	m.list.update(snapshot.Children)
	m.counts, m.paused, m.stopped, m.lines = snapshot.Counts, snapshot.Paused, false, nil
}

// refresh brings what is drawn and followed into line with the state.
func (m *model) refresh() (cmd tea.Cmd) {
	if m.lines == nil {
		m.lines = statusline.Rows(m.list.glances(time.Now()), max(m.width-gutter, 1), m.style)
	}
	selected, _ := m.list.selected()
	if m.page != nil && m.page.isPreview && m.page.child != selected.ID {
		m.closePage()
	}
	previewed := m.page == nil || m.page.isPreview
	if m.preview = (preview{}); previewed {
		m.preview = m.previewOf(selected)
	}
	m.room = m.layout()
	m.list.scroll(m.room.rows)
	m.screens.follow(m.list.visible(m.room.rows), selected, previewed && (m.room.preview > 0 || m.page != nil || selected.Dialog != nil))
	_, whole := m.preview.fit(m.room.preview-1, m.style)
	if p := m.page; p != nil {
		if p.isPreview {
			p.lines = m.preview.all()
		}
		p.fit(m.width-2, m.room.page)
		cmd, whole = p.readAhead(m.room.page), p.top+m.room.page >= len(p.lines)
	}
	var shown question
	if whole && !m.away && m.prompt == nil && m.consent == nil {
		shown = m.preview.question
	}
	return tea.Batch(cmd, m.notice(shown))
}
