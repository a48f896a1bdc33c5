package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"shepherd/internal/ui/present"
	"shepherd/internal/ui/session"
	"shepherd/statusline"
	"shepherd/tasks"
)

// binding declares a key that acts on the selected child.
type binding struct {
	key, name, help string
	// refusal says why the key does nothing for this child, or is empty.
	refusal func(present.Row) string
	act     func(*model, present.Row) tea.Cmd
	// suggested, if set, narrows the children for which it is among the hints.
	suggested func(present.Row) bool
	// onPage lets it work while a page about the child is open.
	onPage bool
}

// bindings are in the order of the hints, the last of which give way first.
// l and h are kept free for logs and hosts.
func bindings() []binding {
	return []binding{
		{key: "a", name: "answer", help: "answer its question", refusal: unlessAsking, act: (*model).answer, onPage: true},
		{key: "r", name: "result", help: "read and collect its result", refusal: unlessSettled, act: (*model).readResult},
		{key: "v", name: "diff", help: "view its diff", refusal: unlessInWorktree, act: (*model).readDiff, suggested: hasWork, onPage: true},
		{key: "L", name: "land", help: "land its work", refusal: unlessInWorktree, act: (*model).land, suggested: canLand, onPage: true},
		{key: "A", name: "accept", help: "accept its task as done", refusal: unlessTasked, act: (*model).accept, suggested: isStalled, onPage: true},
		{key: "R", name: "retry", help: "retry its task, or restart it", refusal: unlessRetriable, act: (*model).retry, suggested: needsRetry, onPage: true},
		{key: "u", name: "resume", help: "resume it once it has ended", refusal: unlessEnded, act: (*model).resume, suggested: canResume, onPage: true},
		{key: "t", name: "task", help: "give it a follow-up task", refusal: unlessLive, act: (*model).delegate, suggested: takesTask, onPage: true},
		{key: "o", name: "open", help: "type in it; Ctrl-] returns", refusal: unlessRunning, act: (*model).open},
		{key: "enter", name: "attach", help: "watch it read-only; q returns", refusal: unlessStarted, act: (*model).attach},
		{key: "T", name: "transcript", help: "read its conversation", refusal: unlessAgent, act: (*model).readConversation, suggested: hasActivity, onPage: true},
		{key: "O", name: "window", help: "go to its tmux window", refusal: unlessRunning, act: (*model).goToWindow, suggested: inMultiplexer},
		{key: "S", name: "shell", help: "open a shell in its folder", refusal: never, act: (*model).openShell},
		{key: "s", name: "send", help: "send it a note", refusal: unlessLive, act: (*model).sendNote},
		{key: "w", name: "why", help: "follow what it waits on", refusal: unlessLive, act: (*model).why},
		{key: "p", name: "preview", help: "show all of its preview", refusal: never, act: (*model).enlarge},
		{key: "c", name: "cancel", help: "cancel its task", refusal: unlessTasked, act: (*model).cancel},
		{key: "x", name: "close", help: "close it", refusal: unlessClosable, act: (*model).close},
		{key: "d", name: "clear", help: "clear what it has finished", refusal: unlessClearable, act: (*model).clear},
	}
}

func (b binding) nameFor(r present.Row) string {
	if b.key == "R" && r.Service != nil {
		return "restart"
	}
	return b.name
}

func hasWork(r present.Row) bool {
	return (r.Changed != nil || r.Task != nil) && (r.LastTask == nil || r.LastTask.Landed == "")
}
func canLand(r present.Row) bool {
	return hasWork(r) && r.Task == nil && (!fellShort(r) || r.LastTask.Code == "in_the_way")
}
func hasActivity(r present.Row) bool { return r.Activity != nil }
func isStalled(r present.Row) bool   { return r.Stalled != "" }
func fellShort(r present.Row) bool   { return r.LastTask != nil && r.LastTask.State != tasks.Completed }
func canResume(r present.Row) bool   { return r.Harness != "" || r.LastTask == nil && r.Service == nil }
func needsRetry(r present.Row) bool  { return fellShort(r) || r.Service != nil }
func takesTask(r present.Row) bool   { return r.Task == nil && (r.Harness != "" || r.LastTask != nil) }
func inMultiplexer(present.Row) bool { return session.Multiplexer() != "" }

func unless(able bool, refusal string) string {
	if able {
		return ""
	}
	return refusal
}

func unlessAsking(r present.Row) string  { return unless(r.Question != nil, "has no question pending") }
func unlessSettled(r present.Row) string { return unless(r.LastTask != nil, "has no result yet") }
func unlessStarted(r present.Row) string { return unless(r.Started(), "has not started") }
func unlessLive(r present.Row) string    { return unless(!r.Ended(), "has ended; u resumes it") }
func unlessEnded(r present.Row) string   { return unless(r.Ended(), "has not ended") }
func unlessAgent(r present.Row) string {
	return unless(r.Harness != "", "is no agent; Enter shows its output")
}
func unlessInWorktree(r present.Row) string { return unless(r.Worktree != "", "has no worktree") }
func never(present.Row) string              { return "" }
func unlessTasked(r present.Row) string     { return unless(r.Task != nil, "has no open task") }

func unlessRetriable(r present.Row) string { return unless(r.Service != nil, unlessSettled(r)) }
func unlessClosable(r present.Row) string {
	return unless(r.Service != nil && r.Service.Down, unlessLive(r))
}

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
	name := key.String()
	// A remark that comes while the person types stays until they have finished.
	if m.presses++; m.prompt == nil {
		m.remark = remark{}
	}
	switch {
	case m.consent != nil:
		asked := m.consent
		if m.consent = nil; name == "y" || name == "Y" {
			return m.work(asked.doing, asked.then)
		}
	case m.prompt != nil:
		return m.pressInPrompt(key)
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case m.page != nil:
		return m.pressInPage(name)
	default:
		return m.pressInList(name)
	}
	return nil
}

func (m *model) pressInPrompt(key tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	if !p.press(key) {
		return nil
	}
	m.prompt, m.remark = nil, remark{}
	return p.finish()
}

func (m *model) pressInPage(key string) tea.Cmd {
	p := m.page
	switch {
	case slices.Contains([]string{"q", "esc", "enter", "?"}, key), key == "p" && p.isPreview:
		m.closePage()
		return nil
	case p.reading != nil && slices.Contains([]string{"g", "home", "G", "end"}, key):
		return p.readFrom(p.reading.session, key == "G" || key == "end")
	}
	p.top += stride(key, m.room.page, len(p.lines))
	return m.pressOnChild(key)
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
	was := m.list.cursor
	defer func() {
		if m.list.cursor != was {
			m.sighting, m.sightingEnded = nil, time.Time{}
		}
	}()
	m.list.move(stride(key, m.room.rows, len(m.list.rows)))
	switch key {
	case "q":
		return tea.Quit
	case "esc":
		m.setFilter("")
	case "?":
		m.page = &page{title: "Keys", text: m.help()}
	case "/":
		m.prompt = &prompt{label: "filter", changed: m.setFilter}
		m.prompt.insert(m.list.filter)
	case "n", "tab":
		if !m.list.next() {
			m.remark = remark{"no child here needs you", statusline.Neutral}
		}
	case "N":
		return m.start()
	case "D":
		return m.clearAll()
	}
	return m.pressOnChild(key)
}

// subject is the child that the keys act on: the page's, or the selected one.
func (m *model) subject() (present.Row, bool) {
	if m.page == nil {
		return m.list.selected()
	}
	if at := m.list.find(m.page.child); at >= 0 {
		return m.list.rows[at], true
	}
	return present.Row{}, false
}

func (m *model) pressOnChild(key string) tea.Cmd {
	row, found := m.subject()
	if found && len(key) == 1 && key >= "1" && key <= "9" && (m.page == nil || m.page.isPreview) {
		return m.choose(row, key)
	}
	for _, b := range bindings() {
		if b.key != key || !found || m.page != nil && !b.onPage {
			continue
		}
		if refusal := b.refusal(row); refusal != "" {
			return m.decline(row.Name + " " + refusal)
		}
		was := m.page
		cmd := b.act(m, row)
		if m.page != was && m.page != nil {
			m.page.key = key
		}
		return cmd
	}
	return nil
}

func (m *model) setFilter(filter string) {
	m.list.setFilter(filter)
	m.lines = nil
}

// help lists the keys, in two columns where they fit.
func (m *model) help() (lines []string) {
	const columnWidth = 38
	line := func(key, help string) string {
		return m.style.Paint(statusline.Strong, fmt.Sprintf(" %-6s", key)) + fmt.Sprintf("%-*s", columnWidth-7, help)
	}
	section := func(title string, keys ...string) {
		lines = append(lines, m.style.Paint(statusline.Faint, title))
		left := len(keys)
		if m.width-2 >= 2*columnWidth {
			left = (left + 1) / 2
		}
		for i, key := range keys[:left] {
			if i+left < len(keys) {
				key += keys[i+left]
			}
			lines = append(lines, strings.TrimRight(key, " "))
		}
		lines = append(lines, "")
	}
	section("The list", line("j k", "move, as the arrows do"), line("g G", "go to the first, or the last"), line("n", "go to the next that needs you"),
		line("/", "filter; Esc shows all again"), line("N", "start a new agent"), line("D", "clear all that has finished"), line("q", "quit; the children go on"))
	detachKey := strings.Replace(m.session.Settings.Terminal.DetachKey, "C-", "Ctrl-", 1)
	keys := []string{line("1-9", "choose that in its dialog")}
	for _, b := range bindings() {
		keys = append(keys, line(b.key, strings.Replace(b.help, "Ctrl-]", detachKey, 1)))
	}
	section("The selected child", keys...)
	return append(lines, "Land, accept, retry, restart, cancel, close and clear ask first.")
}
