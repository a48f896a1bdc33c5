package dashboard

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/ui/present"
	"shepherd/statusline"
)

// binding declares a key that acts on the selected child.
type binding struct {
	key, name, help string
	// refusal says why the key does nothing for this child, or is empty.
	refusal func(present.Row) string
	act     func(*model, present.Row) tea.Cmd
}

// bindings are in the order of the hints, the last of which give way first.
func bindings() []binding {
	return []binding{
		{"a", "answer", "answer its question", unlessAsking, (*model).answer},
		{"r", "result", "read and collect its result", unlessSettled, (*model).readResult},
		{"o", "open", "type in it; Ctrl-] returns", unlessRunning, (*model).open},
		{"enter", "attach", "watch it read-only; q returns", unlessStarted, (*model).attach},
		{"s", "send", "send it a note", unlessLive, (*model).sendNote},
		{"w", "why", "follow what it waits on", unlessLive, (*model).why},
		{"c", "cancel", "cancel its task", unlessTasked, (*model).cancel},
		{"x", "close", "close it", unlessLive, (*model).close},
		{"d", "clear", "clear what it has finished", unlessClearable, (*model).clear},
	}
}

func unless(able bool, refusal string) string {
	if able {
		return ""
	}
	return refusal
}

func unlessAsking(r present.Row) string  { return unless(r.Question != nil, "has no question pending") }
func unlessSettled(r present.Row) string { return unless(r.LastTask != nil, "has no result yet") }
func unlessStarted(r present.Row) string { return unless(r.Started(), "has not started") }
func unlessLive(r present.Row) string    { return unless(!r.Ended(), "has ended") }
func unlessTasked(r present.Row) string  { return unless(r.Task != nil, "has no open task") }

func unlessRunning(r present.Row) string {
	if r.Ended() {
		return unlessLive(r)
	}
	return unlessStarted(r)
}

func unlessClearable(r present.Row) string {
	return unless(r.Ended() || r.LastTask != nil, "is not finished; c cancels its task, and x closes it")
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.remark = remark{}
	name := key.String()
	switch {
	case m.consent != nil:
		asked := m.consent
		if m.consent = nil; name == "y" || name == "Y" {
			return asked.then
		}
	case m.prompt != nil:
		cmd, over := m.prompt.press(key)
		if over {
			m.prompt = nil
		}
		return cmd
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case m.page != nil:
		if m.page.top += stride(name, m.layout().page, len(m.page.lines)); slices.Contains([]string{"q", "esc", "enter", "?"}, name) {
			m.page = nil
		}
	default:
		return m.pressInList(name)
	}
	return nil
}

// stride is how many rows a key moves by.
func stride(key string, window, total int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup":
		return -window
	case "pgdown", "space":
		return window
	case "home", "g":
		return -total
	case "end", "G":
		return total
	default:
		return 0
	}
}

func (m *model) pressInList(key string) tea.Cmd {
	m.list.move(stride(key, m.layout().rows, len(m.list.rows)))
	switch key {
	case "q":
		return tea.Quit
	case "esc":
		m.setFilter("")
	case "?":
		m.page = &page{title: "Keys", text: help()}
	case "/":
		m.prompt = &prompt{label: "filter", changed: m.setFilter}
		m.prompt.insert(m.list.filter)
	case "n", "tab":
		if !m.list.next() {
			m.remark = remark{"no child here needs you", statusline.Neutral}
		}
	case "D":
		m.clearAll()
	}
	row, selected := m.list.selected()
	for _, b := range bindings() {
		if b.key != key || !selected {
			continue
		}
		if refusal := b.refusal(row); refusal != "" {
			m.remark = remark{row.Name + " " + refusal, statusline.Patient}
			return nil
		}
		return b.act(m, row)
	}
	return nil
}

func (m *model) setFilter(filter string) {
	m.list.setFilter(filter)
	m.lines = nil
}

func help() string {
	var text strings.Builder
	line := func(key, help string) { fmt.Fprintf(&text, "  %-7s%s\n", key, help) }
	text.WriteString("The list\n")
	line("j k", "move, as the arrows do")
	line("g G", "go to the first, or the last")
	line("n", "go to the next that needs you")
	line("/", "filter; Esc shows all again")
	line("D", "clear all that has finished")
	line("q", "quit; the children go on")
	text.WriteString("\nThe selected child\n")
	for _, b := range bindings() {
		line(b.key, b.help)
	}
	return text.String() + "\nCancel, close and clear ask first."
}
